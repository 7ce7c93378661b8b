"""Real objects of a framework, for code that extends it and is handed an app, a request or an engine."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..extensions import Extension
from ..operations import Parameter
from ..subject import source_of
from . import project

if TYPE_CHECKING:
    from ..execution import Runner
    from .databases import Database

_REQUEST_BY = """
def {name}(user):
    request = RequestFactory().get('/')
    request.user, request.session = user, {{}}
    return request
"""
_SCOPE = "{'type': 'http', 'method': 'GET', 'path': '/', 'query_string': b'', 'headers': []}"
_NAMES_A_DATABASE = r"(db|database|connection)_(url|uri|string)|dsn"


class LibraryObjects(Extension):
    def __init__(self, runner: Runner, used: set[str], database: Database | None, flask_app: str) -> None:
        super().__init__(runner)
        self._sources: dict[str, list[str]] = {}  # by a pattern for the parameter's name
        text = source_of(self.subject.module)
        if flask_app:
            self._sources["app"] = [flask_app]
        if used & {"fastapi", "starlette"} and re.search(r"\brequest: Request\b", text):
            self._sources["request"] = [f"{self._named('starlette.requests', 'Request')}({_SCOPE})"]
        if "fastapi" in used and re.search(r"\bapp: FastAPI\b", text):
            self._sources["app"] = [f"{self._named('fastapi', 'FastAPI')}()"]
        if "sqlalchemy" in used:
            self._sources[_NAMES_A_DATABASE] = ["'sqlite://'"]
            if not database:
                self._sources["engine|bind"] = [f"{self._named('sqlalchemy', 'create_engine')}('sqlite://')"]
        if "django" in used and "get_response" in text:
            self._sources["get_response"] = [
                f"lambda request: {self._named('django.http', 'HttpResponse')}()"
            ]
        if "django" in used and database and database.user and re.search(r"request\.(user|session)", text):
            self._named("django.test", "RequestFactory")
            maker = self.fixtures.define(_REQUEST_BY.format(name=self.fixtures.free_name("request_by")))
            anonymous = self._named("django.contrib.auth.models", "AnonymousUser")
            self._sources["request"] = [f"{maker}({database.user.name})", f"{maker}({anonymous}())"]

    def _named(self, home: str, name: str) -> str:
        return project.named(self.subject, home, name)

    def arguments(self, parameter: Parameter) -> list[str]:
        return next((it for name, it in self._sources.items() if re.fullmatch(name, parameter.name)), [])
