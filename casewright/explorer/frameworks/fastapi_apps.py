"""FastAPI: a TestClient on the project's app, with its database replaced and its logins overridden."""

from __future__ import annotations

import base64
import importlib
import inspect
import re
import typing
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..subject import members_of
from . import field_values, plain_calls, project, view_inputs
from .alchemy import Alchemy
from .entry_points import EntryPoint, Field
from .sqlite_files import SqliteFile, is_database_file, makers_of_tables
from .web import Web

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial

_BODIES = {
    "application/json": "json",
    "application/x-www-form-urlencoded": "form",
    "multipart/form-data": "form",
}
_WRONG_BASIC = "Basic " + base64.b64encode(b"alice:wrong").decode()
_CHECKS_WHO = re.compile(
    r"current_\w*user|^(verify|require|check|validate|get)_\w*(token|key|auth|admin)|authenticate"
)


def _is(thing: Any, name: str) -> bool:
    return not isinstance(thing, type) and project.is_a(thing, "fastapi", name)


def _routes(app: Any) -> list[Any]:
    # Newer versions keep an included router whole.
    flattened = getattr(importlib.import_module("fastapi.routing"), "iter_route_contexts", list)
    return [
        it for it in flattened(app.routes) if getattr(it, "dependant", None) and getattr(it, "methods", None)
    ]


def _dependencies(dependant: Any) -> Iterator[Any]:
    """The deepest first."""
    for inner in dependant.dependencies:
        yield from _dependencies(inner)
        yield inner


class FastAPI(Web):
    keywords = {"query": "params", "form": "data", "file": "files", "json": "json", "header": "headers"}  # noqa: RUF012
    upload = "({name}, {content!r})"
    entry_points_per_helper, logs_in_by_cookie = 1, False

    def __init__(self, runner: Runner, alchemy: Alchemy | None) -> None:
        super().__init__(runner, alchemy)
        self._alchemy = alchemy
        self._guards: dict[EntryPoint, list[Any]] = {}
        self._overrides: dict[Any, str] = {}
        self.app: Any = self._project_client() or self._own_client()
        if not self.app:
            return
        runner.trace_threads()
        description: dict[str, Any] = {"paths": {}}
        with suppress(Exception):
            description = self.app.openapi()
        for route in sorted(_routes(self.app), key=lambda it: not self.line_of(it.endpoint)):
            for method in sorted(route.methods - {"HEAD", "OPTIONS"}):
                self._add_entry_point(route, method.lower(), description)
        self.finish()

    def _serves_module(self, app: Any) -> bool:
        calls = (
            it.call for route in _routes(app) for it in (route.dependant, *_dependencies(route.dependant))
        )
        return any(map(self.line_of, calls))

    def _project_client(self) -> Any:
        for name in (it for it in self.fixtures.project if re.fullmatch(r"((test|api)_)?client", it)):
            app = name in self.fixtures.names and self.runner.peek(
                name, lambda it: project.is_a(it, "starlette", "TestClient") and it.app
            )
            if (
                _is(app, "FastAPI")
                and self._serves_module(app)
                and (not self._alchemy or self._alchemy.use_project_session())
            ):
                self.client = name
                return app
        return None

    def _candidates(self) -> Iterator[list[str]]:
        """Lines that end with an app's name, or with the call that makes one."""

        def is_factory(it: Any) -> bool:
            return inspect.isfunction(it) and project.is_own(it) and "FastAPI" in it.__code__.co_names

        for attempt in range(2):
            if attempt:
                project.import_where(self.subject, r"\bFastAPI\(")
            for home, name, app in project.members(lambda it: _is(it, "FastAPI")):
                if self._serves_module(app):
                    yield [project.named(self.subject, home.__name__, name, "fastapi_app")]
        for _, _, factory in project.members(is_factory):
            yield [f"application = {project.name_of(self.subject, factory)}()", "application"]
        home = self.subject.module
        if routers := [name for name, it in members_of(home).items() if _is(it, "APIRouter")]:
            included = (
                f"application.include_router({project.named(self.subject, home.__name__, it)})"
                for it in routers
            )
            yield [
                f"application = {project.named(self.subject, 'fastapi', 'FastAPI')}()",
                *included,
                "application",
            ]

    def _own_client(self) -> Any:
        self.client = name = self.fixtures.claim("client", "api_client")
        try:
            kind = project.named(self.subject, "fastapi.testclient", "TestClient")
        except (ImportError, RuntimeError):
            self.obstacle = "FastAPI's TestClient needs httpx. Install it in the project's environment."
            return None
        for *before, source in self._candidates():
            parameters, first = self._database(source if not before else "")
            for start in (
                [f"with {kind}({source}) as {name}:", f"    yield {name}"],
                [f"return {kind}({source})"],
            ):
                self.define(name, parameters, [*first, *before, *start])
                app = self.runner.peek(name, lambda it: it.app)
                if app and not self.runner.changed_by_fixtures and self._serves_module(app):
                    return app
        self.fixtures.forget(name)
        return None

    def _database(self, app: str) -> tuple[str, list[str]]:
        """The parameters and first lines of the client's fixture."""
        if self._alchemy:
            if not self._alchemy.engine:
                router = self.subject.values[app].router if app else None
                hooks = [*router.on_startup, router.lifespan_context] if router else []
                starts = project.reach(it for hook in hooks for it in project.functions_behind(hook))[0]
                self._alchemy.use_own_engine(startup_makes_tables="create_all" in project.names_in(starts))
            if self._alchemy.engines or not app:
                return self._alchemy.engine, []
            # The engine is made on demand, so the dependency that gives sessions is replaced.
            calls = {
                it.call: None
                for route in _routes(self.subject.values[app])
                for it in _dependencies(route.dependant)
            }
            givers = {}
            for it in (it for it in calls if re.search("session|db", getattr(it, "__name__", ""))):
                if inspect.isgeneratorfunction(it) or inspect.isasyncgenfunction(it):
                    waits = inspect.isasyncgenfunction(it) and self._alchemy.async_session
                    givers[project.name_of(self.subject, it)] = waits or self._alchemy.session
            lines = [
                f"monkeypatch.setitem({app}.dependency_overrides, {it}, lambda: {givers[it]})"
                for it in givers
            ]
            return ", ".join(dict.fromkeys([self._alchemy.engine, *givers.values(), "monkeypatch"])), lines
        if not (held := project.members(is_database_file)):
            return "", []
        self.database = self.database or SqliteFile(
            self.runner, self.client, "tmp_path", "tmp_path / 'test.db'"
        )
        lines = [
            f"monkeypatch.setattr('{home.__name__}.{key}', {'str' if isinstance(it, str) else ''}(tmp_path / 'test.db'))"
            for home, key, it in held
        ]
        return "monkeypatch, tmp_path", [
            *lines,
            *(f"{project.name_of(self.subject, it)}()" for it in makers_of_tables()[:1]),
        ]

    def _add_entry_point(self, route: Any, verb: str, description: dict[str, Any]) -> None:
        dependencies = list(_dependencies(route.dependant))
        entry_point = EntryPoint(
            route.endpoint, verb, route.path_format, helpers=[it.call for it in dependencies]
        )
        operation = description["paths"].get(route.path_format, {}).get(verb, {})
        for it in operation.get("parameters", ()):
            if it["in"] != "cookie":
                found = field_values.of_schema(it["name"], it.get("schema", {}), description)
                entry_point.fields.append(
                    view_inputs.field(it["name"], it["in"], found, it.get("required", False))
                )
        entry_point.fields += [
            view_inputs.field(it, "path", field_values.plain(it))
            for it in re.findall(r"\{(\w+)\}", entry_point.address)
        ]
        for kind, content in operation.get("requestBody", {}).get("content", {}).items():
            entry_point.fields += view_inputs.of_schema(
                content.get("schema", {}), description, _BODIES.get(kind, "json")
            )
        entry_point.fields += view_inputs.read_by(entry_point)
        schemes = [it.call for it in dependencies if _is(it.call, "SecurityBase")]
        for scheme in schemes:
            header = getattr(scheme.model, "name", "Authorization")
            wrong = _WRONG_BASIC if _is(scheme, "HTTPBasic") else "Bearer invalid"
            entry_point.fields.append(
                Field(header, "header", [repr(wrong if header == "Authorization" else "invalid")], False)
            )
        self._guards[entry_point] = [it for it in dependencies if self._checks_who(it)]
        self.add(entry_point)

    @staticmethod
    def _checks_who(dependant: Any) -> bool:
        if not (
            inspect.isfunction(dependant.call)
            and project.is_own(dependant.call)
            and "<" not in dependant.call.__qualname__
        ):
            return False
        return bool(_CHECKS_WHO.search(dependant.call.__name__)) or any(
            _is(it.call, "SecurityBase") for it in dependant.dependencies
        )

    def finish(self) -> None:
        for call in dict.fromkeys(
            it.call for entry_point in self.entry_points for it in self._guards[entry_point][:1]
        ):
            name = self.fixtures.claim(
                "log_in" if not self._overrides else f"log_in_for_{call.__name__}", "log_in_as"
            )
            override = f"monkeypatch.setitem({self.client}.app.dependency_overrides, {project.name_of(self.subject, call)}, lambda: user)"
            self.define(
                name,
                f"{self.client}, monkeypatch",
                [f"def {name}(user):", f"    {override}", "", f"return {name}"],
            )
            self._overrides[call] = f"{name}({self._user_for(call)})"
        super().finish()

    def _user_for(self, call: Any) -> str:
        """What the dependency would give: a row, one of the project's models, or a plain value."""
        hint = None
        with suppress(Exception):
            hint = typing.get_type_hints(call).get("return")
        if (
            self.database
            and self.database.user
            and hint in (None, self.database.user.kind)
            and "user" in call.__name__
        ):
            return self.database.user.name
        kinds = [
            hint,
            *(
                it
                for _, name, it in project.members(inspect.isclass)
                if name == "User" and "user" in call.__name__
            ),
        ]
        if model := next((it for it in kinds if hasattr(it, "model_json_schema")), None):
            return plain_calls.instance_of(self.runner, model)
        if hint is None and re.search(r"(name|key|token)$", call.__name__):
            hint = str
        return {str: "'alice'", int: "1"}.get(hint, "{'id': 1, 'username': 'alice'}")  # type: ignore[arg-type]

    def logins(self, entry_point: EntryPoint) -> list[list[str]]:
        if not self._guards[entry_point]:
            return []
        headers = [it for it in self.fixtures.project if it.endswith("headers") and it in self.fixtures.names]
        found = [
            *super().logins(entry_point),
            *([f"{entry_point.client}.headers.update({it})"] for it in headers),
        ]
        guard = self._guards[entry_point][0].call
        for *before, login in self.logins_by_form() if self.line_of(guard) else ():  # it is under test itself
            token = f"token = {login}.json()['access_token']"
            found.append(
                [*before, token, f"{entry_point.client}.headers['Authorization'] = f'Bearer {{token}}'"]
            )
        return [*found, [self._overrides[guard]]]

    def _json(self, body: Any, status: int, trial: Trial) -> Iterable[str]:
        """The wording of a validation error is pydantic's, and changes with it."""
        if status == 422 and isinstance(body, dict) and isinstance(body.get("detail"), list):
            return [
                f"assert [error['loc'] for error in {self.json}['detail']] == {[it['loc'] for it in body['detail']]}"
            ]
        return super()._json(body, status, trial)

    def advice(self) -> str:
        return f"Reach FastAPI's routes through the `{self.client}` fixture." if self.entry_points else ""
