"""Django's views and those of its REST framework, through the test client."""

from __future__ import annotations

import ast
import importlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..literals import literal
from ..observations import equality
from . import field_values, project, row_changes, view_inputs
from .django_forms import fields_of, is_form, is_serializer
from .django_routes import is_api, route_for, routes_of, verbs_of, view_of
from .django_rows import DjangoRows
from .entry_points import EntryPoint, Field, gist
from .web import Web

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial

_CONVERTERS = {"int": "integer", "uuid": "uuid"}
_POLICIES = ("permission_classes", "authentication_classes", "throttle_classes", "filter_backends")
_MOST_ROUTES, _THROUGH_MIDDLEWARE = 600, 4


class Django(Web):
    keywords = {"query": "query", "form": "data", "file": "data", "json": "json", "header": "headers"}  # noqa: RUF012
    text = "response.content.decode()"
    database: DjangoRows

    def __init__(self, runner: Runner, database: DjangoRows) -> None:
        super().__init__(runner, database)
        self._named, self._always = database.named, [database.trigger]
        self._route_names: dict[EntryPoint, str] = {}
        self._api_client = ""
        self._session: dict[str, Any] = {}
        self._hashing, self._reverse = "", self._named("django.urls", "reverse")
        self._get_messages = self._named("django.contrib.messages", "get_messages")
        self._urls = importlib.import_module("django.urls")
        self.upload = (
            f"{self._named('django.core.files.uploadedfile', 'SimpleUploadedFile')}({{name}}, {{content!r}})"
        )
        if "client" not in self.fixtures.names or (
            "client" in self.fixtures.project
            and not runner.peek("client", lambda it: project.is_a(it, "django", "Client"))
        ):
            self.client = self.fixtures.claim("client", "django_client")
            self.define(self.client, "", [f"return {self._named('django.test', 'Client')}()"])
        if not self._add_entry_points(getattr(database.settings, "ROOT_URLCONF", None)):
            self._use_own_urls()
        if not self.entry_points:
            self._route_to_views()
        if any("password" in field.name for entry_point in self.entry_points for field in entry_point.fields):
            self._use_passwords()
        self._settings, self._templates = self._settings_fixture(), self._blank_templates()
        self.finish()

    def _override(self, name: str, about: str, setting: str, *before: str) -> str:
        override = f"with {self._named('django.test', 'override_settings')}({setting}):"
        return self.define(self.fixtures.claim(name), "", [f'"""{about}"""', *before, override, "    yield"])

    def _use_own_urls(self) -> None:
        """An app that the project does not route to has its own urls.py."""
        name, about = f"{self.subject.module.__package__}.urls", "Routes to the app alone."
        if not Path(self.subject.filename).with_name("urls.py").is_file():
            return
        space = getattr(importlib.import_module(name), "app_name", "")
        if self._add_entry_points(name, space and f"{space}:"):
            path, include = (self._named("django.urls", it) for it in ("path", "include"))
            root = ["class Root:", f"    urlpatterns = [{path}('', {include}({name!r}))]"] if space else []
            self._always.append(
                self._override("app_urls", about, f"ROOT_URLCONF={'Root' if space else repr(name)}", *root)
            )

    def _route_to_views(self) -> None:
        """A library may offer views and leave their URLs to its users."""
        routes = {name: it for name, view in self.subject.public().items() if (it := route_for(name, view))}
        if not routes:
            return
        self.subject.pinned.update(routes)
        path = self._named("django.urls", "path")
        root = ["class Root:", f"    urlpatterns = [{', '.join(f'{path}({it})' for it in routes.values())}]"]
        made: dict[str, Any] = {}
        exec("\n".join(root), self.subject.values, made)
        if self._add_entry_points(made["Root"]):
            self._always.append(
                self._override("routes", "Gives each view a URL.", "ROOT_URLCONF=Root", *root)
            )

    def _blank_templates(self) -> str:
        """Empty for a site, where a missing template is a fault."""
        root = project.import_root(self.subject)
        if any((folder / "manage.py").is_file() for folder in (root, root.parent)):
            return ""
        blank = f"{project.named(self.subject, 'collections', 'defaultdict')}(str)"
        loaders = f"['django.template.loaders.app_directories.Loader', ('django.template.loaders.locmem.Loader', {blank})]"
        engine = f"{{'BACKEND': 'django.template.backends.django.DjangoTemplates', 'OPTIONS': {{'loaders': {loaders}}}}}"
        return self._override(
            "blank_templates", "For those that the app leaves to the site.", f"TEMPLATES=[{engine}]"
        )

    def _use_passwords(self) -> None:
        hashers = "PASSWORD_HASHERS=['django.contrib.auth.hashers.MD5PasswordHasher']"
        self._hashing = self._override("fast_hashing", "The real hashers are slow on purpose.", hashers)
        user = self.database.user
        if user and user.steps:
            hashed = f"password={self._named('django.contrib.auth.hashers', 'make_password')}({field_values.PASSWORD!r})"
            user.variants.append(f"{user.steps[-1][:-1]}, {hashed})")

    def _settings_fixture(self) -> str:
        if "settings" in self.fixtures.of_plugins:
            return "settings"
        name = self.fixtures.claim("settings", "django_settings")
        body = ['"""What a test sets on it is undone afterwards."""']
        body += [
            f"with {self._named('django.test', 'override_settings')}():",
            "    yield django.conf.settings",
        ]
        self.subject.values.setdefault("django", importlib.import_module("django"))
        self.subject.imports["django"] = "import django.conf"
        return self.define(name, "", body)

    def retries(self, trial: Trial) -> Iterator[list[str]]:
        """A reusable app leaves some settings and templates to the site that uses it."""
        if type(trial.error).__name__ == "TemplateDoesNotExist" and self._templates not in ("", *trial.steps):
            yield [self._templates, *trial.steps]
        if absent := re.search(r"Settings\w*' object has no attribute '([A-Z_0-9]+)'", str(trial.error)):
            step = f"{self._settings}.{absent[1]} = {field_values.plain(absent[1])[0]!r}"
            yield from [[step, *trial.steps]] if step not in trial.steps else []

    def alternatives(self, entry_point: EntryPoint, before: list[str]) -> Iterator[list[str]]:
        yield from super().alternatives(entry_point, before)
        text = "".join(map(ast.unparse, project.trees_of(entry_point.reach)))
        for name, default in dict(
            re.findall(r"settings(?:\.|, ')([A-Z_0-9]+)(?:', (True|False))?", text)
        ).items():
            value = getattr(self.database.settings, name, ast.literal_eval(default or "None"))
            if isinstance(value, bool) and not any(name in step for step in before):
                yield [f"{self._settings}.{name} = {not value}", *before]

    def is_set_up(self, step: str) -> bool:
        return step.startswith(f"{self._settings}.") and " = " in step

    def completed(self, steps: list[str]) -> list[str]:
        if not self.entry_point_of(steps[-1]):
            return steps
        needed = [*self._always, *([self._hashing] if self._hashing and "password" in "".join(steps) else [])]
        return [*needed, *(step for step in steps if step not in needed)]

    def _add_entry_points(self, urlconf: Any, space: str = "") -> bool:
        self.others.clear()
        try:
            routes = list(routes_of(self._urls.get_resolver(urlconf), "", space, {})) if urlconf else []
        except Exception as error:
            routes, self.obstacle = [], f"The URLs in {urlconf} could not be loaded: {error}"[:300]
        routes.sort(key=lambda route: not self.line_of(view_of(route[0])))
        for callback, path, name, converters in routes[:_MOST_ROUTES]:
            view = view_of(callback)
            if "{format}" in path or not (self.line_of(view) or project.is_own(view)):
                continue
            for verb in verbs_of(callback, view):
                entry_point = EntryPoint(
                    view, verb, path, client=self._client_for(getattr(callback, "cls", view))
                )
                entry_point.helpers = self._policies(callback)
                entry_point.action = getattr(callback, "actions", {}).get(verb, "")
                kinds = {
                    key: _CONVERTERS.get(type(it).__name__[:-9].lower(), "string")
                    for key, it in converters.items()
                }
                entry_point.fields = [
                    view_inputs.field(it, "path", field_values.plain(it, kinds.get(it, "")))
                    for it in re.findall(r"\{(\w+)\}", path)
                ]
                with suppress(Exception):
                    entry_point.fields += self._declared(entry_point) if verb not in ("get", "delete") else ()
                entry_point.fields += view_inputs.read_by(entry_point)
                if name:
                    self._route_names[entry_point] = name
                    entry_point.pattern = rf"{entry_point.client}\.{verb}\(\w+\({re.escape(repr(name))}[,)]"
                self.add(entry_point)
            self.runner.operations.leave_to_framework([callback])
        return bool(self.entry_points)

    def _policies(self, callback: Any) -> list[Any]:
        """The module's classes that a request passes on its way, such as permissions and middleware."""
        kind, given = getattr(callback, "cls", None), getattr(callback, "initkwargs", {})
        lists = (given.get(name, getattr(kind, name, None)) for name in _POLICIES)
        found = [it for policies in lists if isinstance(policies, (list, tuple)) for it in policies]
        home = self.subject.module
        for path in self.database.settings.MIDDLEWARE if len(self.entry_points) < _THROUGH_MIDDLEWARE else ():
            if path.rpartition(".")[0] == home.__name__:
                found.append(getattr(home, path.rpartition(".")[2]))
        return [it for it in found if getattr(it, "__module__", "") == home.__name__]

    def _client_for(self, view: Any) -> str:
        if is_api(view) and not self._api_client:
            theirs = "api_client" in self.fixtures.project and "api_client" in self.fixtures.names
            self._api_client = "api_client" if theirs else self.fixtures.claim("api_client", "rest_client")
            if not theirs:
                self.define(
                    self._api_client, "", [f"return {self._named('rest_framework.test', 'APIClient')}()"]
                )
        return self._api_client if is_api(view) else self.client

    def _declared(self, entry_point: EntryPoint) -> Iterator[Field]:
        """The fields of its forms and serializers."""
        view = entry_point.view
        if entry_point.action not in ("", "create", "update", "partial_update"):
            action = project.reach(project.functions_behind(getattr(view, entry_point.action)))
            if "get_serializer" not in project.names_in(action[0]):
                yield from (
                    it for kind in filter(is_serializer, action[1]) for it in fields_of(kind, self.recipes)
                )
                return
        used = [getattr(view, "form_class", None), getattr(view, "serializer_class", None), *entry_point.uses]
        if getattr(view, "fields", None) and hasattr(view, "get_form_class"):
            used.append(view().get_form_class())
        for kind in dict.fromkeys(it for it in used if is_form(it) or is_serializer(it)):
            yield from fields_of(kind, self.recipes)

    def rows_of(self, entry_point: EntryPoint) -> list[str]:
        held = [
            getattr(it, "model", None) for it in entry_point.uses if project.is_a(it, "django", "QuerySet")
        ]
        found = self.database.rows_for([*held, *entry_point.uses])
        user = self.database.user
        return found + (
            [user.name]
            if user and user.name not in found and "get_user_model" in project.names_in(entry_point.reach)
            else []
        )

    def address(self, entry_point: EntryPoint, given: dict[str, str]) -> str:
        if entry_point not in self._route_names:
            return super().address(entry_point, given)
        parts = ", ".join(given[field.name] for field in entry_point.fields if field.place == "path")
        return f"{self._reverse}({self._route_names[entry_point]!r}{f', args=[{parts}]' if parts else ''})"

    def argument(self, entry_point: EntryPoint, keyword: str, value: str) -> str:
        if keyword == "json":
            return f"data={value}, " + (
                "format='json'"
                if entry_point.client == self._api_client
                else "content_type='application/json'"
            )
        if keyword == "query":
            return f"{'data' if entry_point.verb == 'get' else 'query_params'}={value}"
        return f"{keyword}={value}"

    def logins(self, entry_point: EntryPoint) -> list[list[str]]:
        user, method = (
            self.database.user,
            "force_authenticate" if entry_point.client == self._api_client else "force_login",
        )
        return [
            *super().logins(entry_point),
            *([[f"{entry_point.client}.{method}({user.name})"]] if user else []),
        ]

    def logins_by_form(self) -> list[list[str]]:
        return []

    def before_last_step(self, trial: Trial, scope: dict[str, Any]) -> None:
        super().before_last_step(trial, scope)
        self._session = self._read_session(trial, scope)

    def _read_session(self, trial: Trial, scope: dict[str, Any]) -> dict[str, Any]:
        with suppress(Exception):  # looking at a session that is not there would start one
            if (client := scope[trial.invoked.client]).cookies:
                return dict(client.session.items())
        return {}

    def checks(self, trial: Trial, scope: dict[str, Any]) -> Iterator[str]:
        response = trial.value
        if response.streaming:
            yield f"assert response.status_code == {response.status_code}"
            body = b"".join(response.streaming_content)
            yield from (f"assert response.getvalue() == {it}" for it in [literal(body, self.subject)] if it)
            return
        yield from super().checks(trial, scope)
        if response.status_code == 200 and response.context and response.templates[0].name:
            yield f"assert response.templates[0].name == {response.templates[0].name!r}"
            yield from self._context(trial, scope)
        if notes := [str(it) for it in getattr(response.wsgi_request, "_messages", ())]:
            trial.deeds.append(f"says {gist(notes[-1])}")
            yield f"assert [str(it) for it in {self._get_messages}(response.wsgi_request)] == {notes}"
        session, place = self._read_session(trial, scope), f"{trial.invoked.client}.session"
        yield from self.session_checks(place, self._session, session, trial)

    def _context(self, trial: Trial, scope: dict[str, Any]) -> Iterator[str]:
        context = trial.value.context
        context = context[0] if isinstance(context, list) else context
        rows = {it: name for name, it in scope.items() if name in self.recipes.by_name and hasattr(it, "pk")}
        keys = [
            *(getattr(trial.value, "context_data", None) or ()),
            *(it for it in trial.invoked.constants if isinstance(it, str)),
        ]
        seen = set()
        for key in (
            it
            for it in dict.fromkeys(reversed(keys))
            if it in context and it not in ("view", "request", "user")
        ):
            place, value = f"response.context[{key!r}]", context[key]
            if id(value) in seen and not isinstance(value, (int, str)):
                continue
            seen.add(id(value))
            if project.is_a(value, "django", "BaseForm"):
                if value.is_bound and value.errors:
                    trial.deeds.append(
                        f"reports invalid {next(iter(value.errors)).replace('__all__', 'form')}"
                    )
                    yield f"assert list({place}.errors) == {list(value.errors)}"
                elif value.initial:
                    yield from self._plain(f"{place}.initial", dict(value.initial), trial)
            elif project.is_a(value, "django", "Model") and value in rows:
                yield f"assert {place} == {rows[value]}"
            elif project.is_a(value, "django", "QuerySet"):
                yield from self.database.rows_in(place, value, scope)
            elif value is not None and key != "is_paginated":
                yield from self._plain(place, value, trial)

    def _plain(self, place: str, value: Any, trial: Trial) -> Iterator[str]:
        if source := literal(value, self.subject):
            yield from () if row_changes.is_volatile(value, trial.steps) else [equality(place, value, source)]
        elif isinstance(value, dict):  # such as one that holds a lazy translation
            for key, inner in list(value.items())[:4]:
                yield from self._plain(f"{place}[{key!r}]", inner, trial) if inner is not None else ()
