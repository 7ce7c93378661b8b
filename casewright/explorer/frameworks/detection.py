"""Which frameworks a module uses."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from ..extensions import Extension
from ..obstacles import described
from ..subject import members_of, source_of
from . import alchemy, argparse_commands, project
from .click_commands import Click
from .databases import Database
from .django_commands import ManagementCommand, is_command
from .django_forms import Forms, is_form, is_serializer
from .django_rows import DjangoRows
from .django_views import Django
from .fastapi_apps import FastAPI
from .flask_apps import Flask
from .library_objects import LibraryObjects

if TYPE_CHECKING:
    from ..execution import Runner

Made = TypeVar("Made", bound=Extension)


def _libraries_of(module: ModuleType) -> set[str]:
    """Those that it imports, and those behind the project's objects that it imports."""
    found = set(re.findall(r"(?m)^\s*(?:from|import) (\w+)", source_of(module)))
    things = list(members_of(module).values())
    things += [
        it
        for home in things
        if isinstance(home, ModuleType) and project.is_own(home)
        for it in members_of(home).values()
    ]
    for thing in things:
        found |= {
            str(it.__module__).partition(".")[0]
            for it in (thing if isinstance(thing, type) else type(thing)).__mro__
        }
    return found


def extensions_for(runner: Runner) -> list[Extension]:
    return _Detector(runner).detect()


class _Detector:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._subject = runner, runner.subject
        self._used = _libraries_of(runner.subject.module)
        self._found: list[Extension] = []

    def detect(self) -> list[Extension]:
        flask, rows = self._add_web_and_database()
        settings = getattr(sys.modules.get("django.conf"), "settings", None)
        if self._used & {"django", "rest_framework"} and settings and settings.configured:
            rows = self._add_django()
        flask_app = flask.app if flask and flask.application else ""
        if self._used & {"flask", "fastapi", "starlette", "sqlalchemy", "django"}:
            self._add(LibraryObjects, self._used, rows, flask_app)
        if self._used & {"click", "typer"} or (flask and ".cli." in source_of(self._subject.module)):
            self._add(Click, rows, flask_app)
        if "argparse" in sys.modules and (mains := argparse_commands.mains(self._runner)):
            self._add(argparse_commands.Argparse, rows, mains)
        return self._found

    def _add(self, make: Callable[..., Made], *arguments: Any) -> Made | None:
        """A framework that is used in an unforeseen way must not cost the module its other tests."""
        try:
            self._found.append(extension := make(self._runner, *arguments))
        except Exception as error:
            self._runner.obstacles.append(
                f"casewright's {make.__name__} adapter does not fit this project: {described(error)}"
            )
            return None
        return extension

    def _add_web_and_database(self) -> tuple[Flask | None, Database | None]:
        has_flask = "flask" in sys.modules and any(name.startswith("flask") for name in self._used)
        has_fastapi = "fastapi" in sys.modules and "fastapi" in self._used
        if has_flask and not any(project.members(lambda it: project.is_a(it, "flask", "Flask"))):
            project.import_where(self._subject, r"\bFlask\(")
        wants_database = has_flask or has_fastapi or self._used & {"sqlalchemy", "sqlmodel"}
        has_models = wants_database and "sqlalchemy" in sys.modules and alchemy.models()
        database = self._add(alchemy.Alchemy) if has_models else None
        flask = self._add(Flask, database) if has_flask else None
        web = flask or (self._add(FastAPI, database) if has_fastapi else None)
        if web and web.database and web.database not in self._found:
            self._found.insert(0, web.database)
        if database and not database.trigger and not database.use_project_session():
            database.use_own_engine()
        return flask, web.database if web else database

    def _add_django(self) -> Database | None:
        if not (rows := self._add(DjangoRows)):
            return None
        self._add(Django, rows)
        classes = [it for it in self._subject.public().values() if isinstance(it, type)]
        for name, fits in (("form", is_form), ("serializer", is_serializer)):
            if kinds := [it for it in classes if fits(it) and self._subject.covers(it.__name__)]:
                self._add(Forms, rows, name, kinds)
        for command in filter(is_command, classes):
            self._add(ManagementCommand, rows, command)
        return rows
