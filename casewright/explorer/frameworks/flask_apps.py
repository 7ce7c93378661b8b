"""Flask: the project's app or one made for the test, its test client, and a context for its other functions."""

from __future__ import annotations

import inspect
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..subject import members_of, source_of
from . import field_values, project, view_inputs
from .alchemy import Alchemy, is_throwaway
from .entry_points import EntryPoint, gist
from .sqlite_files import SqliteFile, is_database_file, makers_of_tables
from .web import Web

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial

_KINDS = {"int": "integer", "float": "number", "uuid": "uuid"}
_THROUGH_HOOKS = 8
_SESSION_KEY = re.compile(r"""session(?:\.get\(|\[)["'](\w+)["']|["'](\w+)["'] (?:not )?in session\b""")
_SESSION_OF = """
def session_of(client):
    with client.session_transaction() as session:
        return dict(session)
"""
_LOG_IN = """
def log_in(client, **values):
    with client.session_transaction() as session:
        session.update(values)
"""


def _is_app(thing: Any) -> bool:
    return not isinstance(thing, type) and project.is_a(thing, "flask", "Flask")


def _is_factory(thing: Any) -> bool:
    if not (inspect.isfunction(thing) and project.is_own(thing)):
        return False
    made = (thing.__globals__.get(name) for name in thing.__code__.co_names)
    return any(isinstance(it, type) and project.is_a(it, "flask", "Flask") for it in made)


class Flask(Web):
    keywords = {"query": "query_string", "form": "data", "file": "data", "json": "json", "header": "headers"}  # noqa: RUF012
    upload = "(io.BytesIO({content!r}), {name})"
    json = "response.json"

    def __init__(self, runner: Runner, alchemy: Alchemy | None) -> None:
        super().__init__(runner, alchemy)
        self._alchemy = alchemy
        self._session: dict[str, Any] = {}
        self.app = self._project_app() or self._own_app()
        self.application = app = self.app and runner.peek(self.app)
        if not app:
            return
        if not (
            self.app in self.fixtures.project
            and "client" in self.fixtures.project
            and runner.peek("client", lambda it: project.is_a(it, "flask", "FlaskClient"))
        ):
            self.client = self.define(
                self.fixtures.claim("client", "flask_client"), self.app, [f"return {self.app}.test_client()"]
            )
        body = [f"with {self.app}.test_request_context():", "    yield"]
        self.context = self.define(self.fixtures.claim("request_context", "flask_context"), self.app, body)
        self._session_keys = self._keys_in_session()
        self._has_session = bool(app.secret_key) and self.fixtures.free_name("session_of") == "session_of"
        if self._has_session:
            self.fixtures.define(_SESSION_OF)
        if self._session_keys or hasattr(app, "login_manager"):
            self._log_in = self.fixtures.define(
                _LOG_IN.replace("log_in", self.fixtures.free_name("log_in", "log_in_by_session"))
            )
        self._add_entry_points(app)
        self.finish()

    def _project_app(self) -> str:
        name = next(
            (
                it
                for it in self.fixtures.project
                if re.fullmatch(r"(\w+_)?app(lication)?", it)
                and it in self.fixtures.names
                and self.runner.peek(it, _is_app)
            ),
            "",
        )
        if name and self._alchemy and self._alchemy.extension:
            extension = self._alchemy.extension[2]

            def engine(app: Any) -> Any:
                with app.app_context():
                    return extension.engine

            if not ((found := self.runner.peek(name, engine)) and is_throwaway(found)):
                return ""
            self._alchemy.use_flask_app(name)
        elif name and self._alchemy:
            self._alchemy.use_project_session()
        elif name and (key := self.runner.peek(name, _temporary_database)):
            self.database = SqliteFile(self.runner, name, name, f"{name}.config[{key!r}]")
        return name

    def _own_app(self) -> str:
        if not project.members(lambda it: _is_app(it) or _is_factory(it)):
            project.import_where(self.subject, r"\bFlask\(")
        name, alchemy = (
            self.fixtures.claim("flask_app" if project.members(_is_app) else "app", "application"),
            self._alchemy,
        )
        if alchemy:
            alchemy.use_own_engine(for_app_factory=bool(alchemy.extension) and not project.members(_is_app))
        for source, is_shared in self._candidates():
            with suppress(Exception):
                if self._define_app(name, source, is_shared):
                    return name
            self.fixtures.forget(name)
        self.obstacle = "No Flask app could be made for it. Give tests/conftest.py an `app` fixture."
        return ""

    def _candidates(self) -> Iterator[tuple[str, bool]]:
        """Source that gives an app, and whether that app outlives the test."""
        for home, name, _ in project.members(_is_app):
            yield project.named(self.subject, home.__name__, name, "real_app"), True
        for factory in dict.fromkeys(it for _, _, it in project.members(_is_factory)):
            called = project.name_of(self.subject, factory)
            if factory.__code__.co_argcount:
                for _, name, config in project.members(
                    lambda it: isinstance(it, type) and project.is_own(it)
                ):
                    if re.fullmatch(r"Test\w*Config", name):
                        yield f"{called}({project.name_of(self.subject, config)})", False
                if "from_object" not in factory.__code__.co_names or {"update", "from_mapping"} & {
                    *factory.__code__.co_names
                }:
                    yield f"{called}({{'TESTING': True}})", False
                yield f"{called}('testing')", False
            yield f"{called}()", False
        yield f"{project.named(self.subject, 'flask', 'Flask')}({self.subject.module.__name__!r})", False

    def _define_app(self, name: str, source: str, is_shared: bool) -> bool:
        """First as it is, to see what it has. Then with what a test must change in it."""
        engine = self._alchemy.engine if self._alchemy else ""
        self.define(name, engine, [f"return {source}"])
        if not (app := self.runner.peek(name)) or not _is_app(app) or self.runner.changed_by_fixtures:
            return False
        blueprints = [
            key
            for key, it in members_of(self.subject.module).items()
            if not isinstance(it, type) and project.is_a(it, "flask", "Blueprint")
        ]
        absent = [it for it in blueprints if getattr(self.subject.module, it) not in app.blueprints.values()]
        if absent and project.is_own(sys.modules.get(app.import_name)) and not source.startswith("Flask("):
            return False
        config = {"TESTING": "True"} | ({} if app.secret_key else {"SECRET_KEY": "'test'"})
        config |= {"WTF_CSRF_ENABLED": "False"} if "flask_wtf" in sys.modules else {}
        files = [key for key, it in app.config.items() if is_database_file(it)]
        config |= dict.fromkeys(files, "str(tmp_path / 'test.db')")
        config |= {
            key: "str(tmp_path)" for key in app.config if re.fullmatch(r"UPLOAD\w*_(FOLDER|DIR|PATH)", key)
        }
        held = project.members(is_database_file)
        body = [f"{name} = {source}"]
        body += [
            f"{name}.register_blueprint({project.named(self.subject, self.subject.module.__name__, it)})"
            for it in absent
        ]
        body += (
            [f"monkeypatch.setitem({name}.config, {key!r}, {it})" for key, it in config.items()]
            if is_shared
            else [f"{name}.config.update({', '.join(f'{key}={it}' for key, it in config.items())})"]
        )
        body += [
            f"monkeypatch.setattr('{home.__name__}.{key}', {'str' if isinstance(it, str) else ''}(tmp_path / 'test.db'))"
            for home, key, it in held
        ]
        inside = [
            f"{project.name_of(self.subject, it)}()"
            for it in makers_of_tables()[:1]
            if (files or held) and not engine
        ]
        if is_shared and self._alchemy and self._alchemy.extension:
            home, key, _ = self._alchemy.extension
            inside.append(
                f"monkeypatch.setitem({project.named(self.subject, home.__name__, key)}.engines, None, {engine})"
            )
        body += [f"with {name}.app_context():", *(f"    {line}" for line in inside)] if inside else []
        parameters = [engine, *(it for it in ("monkeypatch", "tmp_path") if it in "".join(body))]
        self.define(name, ", ".join(filter(None, parameters)), [*body, f"return {name}"])
        if (files or held) and not engine:
            self.database = SqliteFile(self.runner, name, "tmp_path", "tmp_path / 'test.db'")
        return bool(self.runner.peek(name)) and not self.runner.changed_by_fixtures

    def _add_entry_points(self, app: Any) -> None:
        for rule in app.url_map.iter_rules():
            function = app.view_functions.get(rule.endpoint)
            view = getattr(function, "view_class", function)
            parts = re.findall(r"<(?:(\w+)(?:\(.*?\))?:)?(\w+)>", rule.rule)
            for verb in (
                sorted({*(rule.methods or ["GET"])} - {"HEAD", "OPTIONS"})
                if project.functions_behind(view)
                else ()
            ):
                entry_point = EntryPoint(
                    view, verb.lower(), re.sub(r"<(?:[^>]*:)?(\w+)>", r"{\1}", rule.rule)
                )
                entry_point.fields = [
                    view_inputs.field(name, "path", field_values.plain(name, _KINDS.get(kind, "string")))
                    for kind, name in parts
                ]
                with suppress(Exception):
                    entry_point.fields += [
                        *view_inputs.read_by(entry_point),
                        *view_inputs.declared_by(entry_point),
                    ]
                self.add(entry_point)
        for handler in app.error_handler_spec.get(None, {}).get(404, {}).values():
            self.add(EntryPoint(handler, "get", "/no-such-page"))
        self._add_hooks(app)

    def _add_hooks(self, app: Any) -> None:
        """Error handlers, and what runs around each request, are reached by way of some of the routes."""
        around = (app.before_request_funcs, app.after_request_funcs, app.teardown_request_funcs)
        hooks = [it for table in around for functions in table.values() for it in functions]
        hooks += [
            it for codes in app.error_handler_spec.values() for by in codes.values() for it in by.values()
        ]
        hooks = [it for it in (*hooks, *app.teardown_appcontext_funcs) if self.line_of(it)]
        self.runner.operations.leave_to_framework(hooks)
        for entry_point in self.others[:_THROUGH_HOOKS] if hooks and len(self.entry_points) < 2 else ():
            self.add(replace(entry_point, helpers=hooks))

    def _keys_in_session(self) -> list[str]:
        found = ("".join(it) for home in project.modules() for it in _SESSION_KEY.findall(source_of(home)))
        return [it for it in dict.fromkeys(found) if re.search(r"user|uid|logged|admin|auth|email|role", it)]

    def logins(self, entry_point: EntryPoint) -> list[list[str]]:
        user = self.database.user if self.database else None
        identity = f"{user.name}.{user.key}" if user else "1"
        given = {"_user_id": f"str({identity})"} if hasattr(self.application, "login_manager") else {}
        for key in self._session_keys:
            if key.endswith("id"):
                given[key] = identity
            elif re.search("logged|admin|auth", key):
                given[key] = "True"
            else:
                given[key] = repr(field_values.plain(key)[0])
        direct = (
            [f"{self._log_in}({entry_point.client}, {', '.join(f'{k}={v}' for k, v in given.items())})"]
            if given
            else []
        )
        return [*super().logins(entry_point), *([direct] if direct else []), *self.logins_by_form()]

    def before_last_step(self, trial: Trial, scope: dict[str, Any]) -> None:
        super().before_last_step(trial, scope)
        self._session = self._read_session(scope) if trial.entry_point in self.lines else {}

    def _read_session(self, scope: dict[str, Any]) -> dict[str, Any]:
        with suppress(Exception):
            return dict(scope["session_of"](scope[self.client]))
        return {}

    def checks(self, trial: Trial, scope: dict[str, Any]) -> Iterator[str]:
        yield from super().checks(trial, scope)
        if "Set-Cookie" not in trial.value.headers:
            return
        session, place = self._read_session(scope), f"session_of({self.client})"
        yield from self.session_checks(place, self._session, session, trial)
        if (flashes := session.get("_flashes")) and flashes != self._session.get("_flashes"):
            trial.deeds.append(f"says {gist(flashes[-1][1])}")
            yield f"assert {place}['_flashes'][-1] == {tuple(map(str, flashes[-1]))!r}"

    def retries(self, trial: Trial) -> Iterator[list[str]]:
        is_outside = isinstance(trial.error, RuntimeError) and "Working outside of" in str(trial.error)
        if is_outside and self.application and not trial.entry_point and self.context not in trial.steps:
            yield [self.context, *trial.steps]

    def advice(self) -> str:
        if not self.application:
            return ""
        return f"Reach Flask views through the `{self.client}` fixture. Other functions that need Flask's context take `{self.context}`."


def _temporary_database(app: Any) -> str:
    """The key of its SQLite file in the configuration."""
    paths = ((key, str(it)) for key, it in app.config.items() if re.search("DATABASE|DB", key))
    return next((key for key, path in paths if path.startswith(tempfile.gettempdir())), "")
