"""What the web frameworks share: a request as source, and assertions on the answer."""

from __future__ import annotations

import ast
import html
import inspect
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ..literals import literal
from ..observations import equality
from . import field_values, project, row_changes, view_inputs
from .databases import Database, another
from .entry_points import EntryPoint, Field, Framework, gist, messages_in
from .web_titles import title_of

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial

_LOGGED_IN = (
    r"(auth\w*|logged_?in|signed_in|admin|staff|superuser|user)_client|client_\w*(auth|user|login)\w*"
)
_BOOKKEEPING = re.compile(r"_flashes|_fresh|_id|csrf_token|_messages|_auth_user_(hash|backend)")
_NO_SUCH_ROW = "999"
_MOST_CHECKS = 12


class Web(Framework):
    keywords: dict[str, str] = {}  # of the client's methods, for each place of a field  # noqa: RUF012
    upload = ""  # the source of a file, with {name} and {content}
    json = "response.json()"
    text = "response.text"
    logs_in_by_cookie = True

    def __init__(self, runner: Runner, database: Database | None) -> None:
        super().__init__(runner, database)
        self.recipes, self.client = runner.recipes, "client"
        self.stored: list[str] = []  # the texts in the database before the request

    def add(self, entry_point: EntryPoint) -> None:
        entry_point.client = entry_point.client or self.client
        path = "[^/]*".join(map(re.escape, re.split(r"\{\w+\}", entry_point.address)))
        entry_point.pattern = (
            entry_point.pattern
            or rf"{entry_point.client}\.{entry_point.verb}\(f?['\"]{path}(\?[^'\"]*)?['\"]"
        )
        kept: dict[str, Field] = {}
        for field in entry_point.fields:
            if entry_point.verb not in ("get", "delete") or field.place in ("path", "query", "header"):
                kept.setdefault(field.name, field)
        entry_point.fields = list(kept.values())
        super().add(entry_point)

    def finish(self) -> None:
        """Once the rows are known, the fields can refer to them."""
        user = self.database and self.database.user
        for field in (it for entry_point in (*self.entry_points, *self.others) for it in entry_point.fields):
            if user and field.name == "username" and not hasattr(user.kind, "username"):
                field.values = list(
                    map(repr, field_values.plain("email"))
                )  # OAuth calls it that, whatever it is
        for entry_point in self.entry_points:
            changes = entry_point.verb in ("put", "patch") or (
                entry_point.verb == "post" and "{" in entry_point.address
            )
            for field in entry_point.fields:
                is_text = (
                    field.place in ("form", "json") and len(field.values) > 2 and field.values[0][0] == "'"
                )
                if changes and is_text and "password" not in field.name:  # or the row would stay as it is
                    field.values[:2] = reversed(field.values[:2])
                with suppress(Exception):
                    self._refer(entry_point, field)
            view_inputs.add_affixes(entry_point)

    def _refer(self, entry_point: EntryPoint, field: Field) -> None:
        if field.place == "file":
            kinds = [
                it.lstrip(".")
                for it in entry_point.constants
                if re.fullmatch(r"\.?(csv|json|png|jpg|pdf)", str(it))
            ]
            contents = {"csv": b"name,count\napple,1\n", "json": b'{"name": "apple"}'}
            field.values = [
                self.upload.format(name=repr(f"notes.{kind}"), content=contents.get(kind, b"Some text"))
                for kind in dict.fromkeys([*kinds, "txt"])
            ]
            return
        rows = [self.recipes.by_name[name] for name in self.rows_of(entry_point)]
        rows.sort(
            key=lambda it: (
                project.snake_case(it.kind.__name__)
                not in entry_point.address + project.snake_case(entry_point.name)
            )
        )
        stem, _, attribute = field.name.rpartition("_")
        owner = next(
            (
                it
                for it in self.recipes.by_name.values()
                if it.kind and project.snake_case(it.kind.__name__) == stem
            ),
            None,
        )
        owner = owner or (rows[0] if rows and field.place == "path" else None)
        if owner and attribute in ("id", "pk"):
            source = f"{owner.name}.{owner.key}"
            is_number = field.values[0].isdigit()
            missing = [_NO_SUCH_ROW] if is_number else field.values[:1]
            field.values = [source if is_number or field.place == "path" else f"str({source})", *missing]
        elif field.place == "path" and (
            owner := next((it for it in rows if field.name in it.attributes), None)
        ):
            field.values = [f"{owner.name}.{field.name}", "'unknown'"]
        elif field.place == "path" and field.values[0].isdigit():
            field.values = [*field.values[:3], _NO_SUCH_ROW]
        elif field.place == "path":
            field.values = [it for it in field.values if it != "''"]
        known = [it for it in view_inputs.keys_in_memory(entry_point, field.name) if it != field.values[0]]
        if field.place == "path" and not owner:
            field.values[:0] = known
        else:
            field.values[1:1] = known
        field.values += self._made_by_project(field.name)

    def _made_by_project(self, name: str) -> list[str]:
        """A token or key is no use unless the project's own code has made it, as a rule for a user."""
        user = self.database and self.database.user
        if not user or not re.search(r"token|key|code|signature", name):
            return []
        makes, found = re.compile(rf"(get|make|create|generate)_(\w+_)?{re.escape(name)}"), []
        for _, _, thing in project.members(lambda it: inspect.isclass(it) or inspect.isfunction(it)):
            is_class = inspect.isclass(thing)
            for key, function in (vars(thing) if is_class else {thing.__name__: thing}).items():
                if makes.fullmatch(key) and inspect.isfunction(function) and project.is_own(function):
                    owner = project.name_of(self.subject, thing)
                    if thing is user.kind:
                        found.append(f"{user.name}.{key}()")
                    else:
                        found.append(f"{owner}().{key}({user.name})" if is_class else f"{owner}({user.name})")
        return list(dict.fromkeys(found))

    def address(self, entry_point: EntryPoint, given: dict[str, str]) -> str:
        path, is_formatted = entry_point.address, False
        for field in (it for it in entry_point.fields if it.place == "path"):
            try:
                text = str(ast.literal_eval(given[field.name]))
            except ValueError:
                text, is_formatted = f"{{{given[field.name]}}}", True
            path = path.replace(f"{{{field.name}}}", text)
        return f"f{path!r}" if is_formatted else repr(path)

    def step(self, entry_point: EntryPoint, given: dict[str, str]) -> str:
        groups: dict[str, dict[str, str]] = {}
        for field in entry_point.fields:
            if field.place != "path":
                group = groups.setdefault(self.keywords[field.place], {})
                group.update({field.name: given[field.name]} if field.name in given else {})
        arguments = [self.address(entry_point, given)]
        if groups.get("data"):  # a request has one body
            groups.pop("json", None)
        for keyword, group in groups.items():
            pairs = ", ".join(f"{name!r}: {value}" for name, value in group.items())
            if group or keyword == "json":
                arguments.append(self.argument(entry_point, keyword, group.get("", f"{{{pairs}}}")))
        return f"{entry_point.client}.{entry_point.verb}({', '.join(arguments)})"

    def argument(self, entry_point: EntryPoint, keyword: str, value: str) -> str:
        return f"{keyword}={value}"

    def logins(self, entry_point: EntryPoint) -> list[list[str]]:
        """Ways to be logged in. These are the project's own."""
        found = []
        for name in (it for it in self.fixtures.project if it in self.fixtures.names):
            if re.fullmatch(_LOGGED_IN, name):
                found.append([f"{entry_point.client} = {name}"])
            elif re.fullmatch(r"auth\w*|log_?in\w*|logged_in\w*", name) and not name.endswith("headers"):
                found += [[step] for step in [self.runner.peek(name, partial(_login_by, name))] if step]
        return found

    def logins_by_form(self) -> list[list[str]]:
        """Sign up and log in as a person would."""

        def first(pattern: str) -> list[str]:
            entry_points = (
                it
                for it in (*self.entry_points, *self.others)
                if it.verb == "post" and re.search(pattern, it.address)
            )
            asking = (it for it in entry_points if any("password" in field.name for field in it.fields))
            return [self.step(it, {f.name: f.values[0] for f in it.fields if f.usual}) for it in asking][:1]

        login = first(r"(?i)log_?-?in|sign_?-?in|token|session")
        return [[*first(r"(?i)regist|sign_?-?up|users/?$"), *login]] if login else []

    def preparations(self, entry_point: EntryPoint) -> list[list[str]]:
        stocks = super().preparations(entry_point)
        return [[*rows, *login] for login in ([], *self.logins(entry_point)) for rows in stocks]

    def alternatives(self, entry_point: EntryPoint, before: list[str]) -> Iterator[list[str]]:
        yield from self._with_second_rows(entry_point, before)
        user, other = (self.database.user, self.database.other_user) if self.database else (None, "")
        for index, step in enumerate(before):
            if (
                user
                and " = " not in step
                and (changed := re.sub(rf"(?<=[(=]){user.name}\b", other, step)) != step
            ):
                yield [*before[:index], changed, *before[index + 1 :]]
            elif step.startswith("log_in(") and re.search(r"\b1\b", step):
                yield [*before[:index], re.sub(r"\b1\b", "2", step), *before[index + 1 :]]
        for login in (
            self.logins_by_form() if before and self.logs_in_by_cookie else ()
        ):  # a second person comes along
            yield [*before, *(step.replace("alice", "bob") for step in login)]
        yield from super().alternatives(entry_point, before)

    def _with_second_rows(self, entry_point: EntryPoint, before: list[str]) -> Iterator[list[str]]:
        """A list's order shows only if a row that sorts later was made earlier."""
        is_list = entry_point.verb == "get" and "{" not in entry_point.address
        for name in self.rows_of(entry_point) if is_list else ():
            recipe = self.recipes.by_name[name]
            if recipe.steps and recipe.steps[-1] in before:
                at = before.index(recipe.steps[-1])
                yield [*before[:at], *another(recipe, f"earlier_{name}").steps, *before[at:]]

    def succeeded(self, trial: Trial) -> bool:
        return bool(trial.value.status_code // 100 == 2)

    def before_last_step(self, trial: Trial, scope: dict[str, Any]) -> None:
        self.stored = row_changes.texts_in(self.database.before or {}) if self.database else []

    def checks(self, trial: Trial, scope: dict[str, Any]) -> Iterator[str]:
        response, status = trial.value, trial.value.status_code
        if (status >= 500 and status not in trial.invoked.constants) or status == 405:
            trial.unfit = f"it answers {status}"
            return
        yield f"assert response.status_code == {status}"
        location = response.headers.get("Location")
        if location and not any(row_changes.is_volatile(part, trial.steps) for part in location.split("/")):
            yield f"assert response.headers['Location'] == {location!r}"
        kind = response.headers.get("Content-Type", "")
        with suppress(ValueError):  # the body is not what it claims to be
            if "json" in kind:
                yield from self._json(eval(self.json, scope), status, trial)
            elif status // 100 != 3 and ("text" in kind or "xml" in kind):
                yield from self._page(eval(self.text, scope), trial)
        for name in (
            it
            for it in trial.invoked.constants
            if isinstance(it, str) and re.fullmatch(r"[A-Z]\w*(-\w+)+", it)
        ):
            if name in response.headers:
                trial.final_checks.append(f"assert response.headers[{name!r}] == {response.headers[name]!r}")
        if trial.invoked.verb == "get" and not re.search("html|json", kind) and status == 200:
            trial.final_checks.append(f"assert response.headers['Content-Type'] == {kind!r}")

    def session_checks(
        self, place: str, before: dict[str, Any], after: dict[str, Any], trial: Trial
    ) -> Iterator[str]:
        for key in (it for it in {**before, **after} if not _BOOKKEEPING.fullmatch(it)):
            value, is_login = after.get(key), "user" in key
            if key not in after:
                trial.deeds += ["logs out"] if is_login and "logs out" not in trial.deeds else []
                yield f"assert {key!r} not in {place}"
            elif value != before.get(key) and not row_changes.is_volatile(value, trial.steps):
                trial.deeds += ["logs in"] if is_login and "logs in" not in trial.deeds else []
                if source := literal(value, self.subject):
                    yield f"assert {place}[{key!r}] == {source}"

    def _json(self, body: Any, status: int, trial: Trial) -> Iterable[str]:
        return list(self._described(self.json, body, trial.steps))[:_MOST_CHECKS]

    def _described(self, place: str, value: Any, steps: list[str]) -> Iterator[str]:
        """As a whole where that is short and steady, and else part by part."""
        if not row_changes.is_volatile(value, steps) and (source := literal(value, self.subject, False)):
            yield equality(place, value, source)
        elif isinstance(value, dict):
            for key, inner in value.items():
                if row_changes.is_volatile(inner, steps) and not isinstance(inner, (dict, list)):
                    yield from [f"assert {place}[{key!r}]"] if re.search("token|key", key) else []
                else:
                    yield from self._described(f"{place}[{key!r}]", inner, steps)
        elif isinstance(value, list):
            yield f"assert len({place}) == {len(value)}"
            yield from self._described(f"{place}[0]", value[0], steps)

    def _page(self, text: str, trial: Trial) -> Iterator[str]:
        if not text.strip():
            return
        is_short = len(text) < 200 and "<!doctype" not in text.lower()
        if (
            is_short
            and not row_changes.is_volatile(text.split(), trial.steps)
            and (source := literal(text, self.subject))
        ):
            yield f"assert {self.text} == {source}"
            return
        said = messages_in(text, trial.invoked)
        if trial.value.status_code >= 400:  # the rest of an error page is the framework's
            yield from (f"assert {it!r} in {self.text}" for it in said[:1])
            return
        trial.deeds += [f"says {gist(it)}" for it in said[:1]]
        given = re.findall(r"'([^'/]{4,})'(?=[,})])", trial.steps[-1])
        data = [
            it for it in dict.fromkeys([*self.stored, *given]) if not row_changes.is_volatile(it, trial.steps)
        ]
        data.sort(key=lambda it: " " not in it)  # a single word may be there by chance
        shown = [it for it in data if re.search(rf"(?<![\w/-]){re.escape(it)}(?![\w/-])", text)]
        headings = re.findall(r"<(?:title|h1|h2)[^>]*>\s*([^<\n]{3,60}?)\s*<", text)
        essential = [*said[:2], *shown[:1]] or [it for it in headings if html.unescape(it) == it][:1]
        yield from (f"assert {it!r} in {self.text}" for it in essential)
        trial.final_checks += [
            f"assert {it!r} in {self.text}" for it in [*shown[1:4], *headings[:1]] if it not in essential
        ]
        trial.final_checks += [
            f"assert {it!r} not in {self.text}" for it in data[:4] if it in self.stored and it not in text
        ]

    def title(self, trial: Trial) -> str:
        return title_of(trial, self)


def _login_by(name: str, value: Any) -> str:
    """The step in which a fixture of that name logs in."""
    if callable(getattr(value, "login", None)):
        return f"{name}.login()"
    return f"{name}()" if inspect.isfunction(value) else name
