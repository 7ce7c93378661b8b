"""SQLAlchemy, SQLModel and Flask-SQLAlchemy, on SQLite in place of the configured database."""

from __future__ import annotations

import enum
import importlib
import importlib.util
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..operations import Parameter
from ..subject import source_of
from . import field_values, project
from .databases import Database, another, recipe_for
from .recipes import Recipe

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial

_SOURCES = {"date": "dt.date(2024, 3, 15)", "datetime": "dt.datetime(2024, 3, 15, 10, 30)"}
_SOURCES |= {
    "time": "dt.time(10, 30)",
    "Decimal": "Decimal('2.50')",
    "UUID": "UUID(int=1)",
    "bytes": "b'data'",
}
_KINDS = {"int": "integer", "float": "number", "bool": "boolean", "dict": "object", "list": "array"}
_SAVE = """
@pytest.fixture
def {save}({session}):
    def {save}(row):
        {session}.add(row)
        {session}.commit()
        return row

    return {save}
"""
_ROWS = """
@pytest.fixture
def {rows}({session}):
    return lambda sql: [tuple(row) for row in {session}.connection().exec_driver_sql(sql)]
"""
_FLASK_SAVE = """
@pytest.fixture
def {save}({app}):
    def {save}(row):
        with {app}.app_context():
            {db}.session.add(row)
            {db}.session.commit()
            {db}.session.refresh(row)
        return row

    return {save}
"""
_FLASK_ROWS = """
@pytest.fixture
def {rows}({app}):
    def {rows}(sql):
        with {app}.app_context():
            return [tuple(row) for row in {db}.session.connection().exec_driver_sql(sql)]

    return {rows}
"""


def _is(thing: Any, name: str) -> bool:
    return not isinstance(thing, type) and project.is_a(thing, "sqlalchemy", name)


def is_throwaway(engine: Any) -> bool:
    name = engine.url.database or ":memory:"
    return engine.url.get_backend_name() == "sqlite" and (
        "memory" in name or name.startswith(tempfile.gettempdir())
    )


def models() -> list[Any]:
    found = project.members(
        lambda it: isinstance(it, type) and "__table__" in vars(it) and project.is_own(it)
    )
    return list(dict.fromkeys(model for _, _, model in found))


class Alchemy(Database):
    """It has no fixtures until it is told which database to use."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.models, self.engine, self.session = models(), "", ""
        self.engines = project.members(lambda it: _is(it, "Engine") or _is(it, "AsyncEngine"))
        self.makers = project.members(lambda it: _is(it, "sessionmaker") or _is(it, "async_sessionmaker"))
        self.scoped = project.members(lambda it: _is(it, "scoped_session"))
        found = project.members(
            lambda it: not isinstance(it, type) and project.is_a(it, "flask_sqlalchemy", "SQLAlchemy")
        )
        self.extension = found[0] if found else None
        self.async_session = ""
        self.is_async = "sqlalchemy.ext.asyncio" in sys.modules and any(
            re.search("AsyncSession|create_async_engine", source_of(it)) for it in project.modules()
        )
        sqlalchemy = sys.modules["sqlalchemy"]
        sqlalchemy.event.listen(sqlalchemy.engine.Engine, "do_connect", self._on_connect)
        for _, _, engine in self.engines:
            if not is_throwaway(engine):  # the import may have left it a connection
                sqlalchemy.event.listen(
                    getattr(engine, "sync_engine", engine), "engine_connect", self._refuse
                )

    def _on_connect(self, dialect: Any, *_: Any) -> None:
        """A driver that is written in C opens its socket unseen."""
        if dialect.name != "sqlite":
            self._refuse()

    def _refuse(self, *_: Any) -> None:
        if not self.fixtures.are_at_work:
            self.runner.guard.stop("the configured database")

    def _named(self, home: str, name: str) -> str:
        return project.named(self.subject, home, name)

    def use_project_session(self) -> bool:
        for name in self.fixtures.project:
            if re.search(r"session|(^|_)db$", name) and name in self.fixtures.names:
                bind = self.runner.peek(name, lambda it: _is(it, "Session") and it.get_bind().engine)
                if bind and is_throwaway(bind):
                    self.trigger = name
                    self._use_session(name)
                    return True
        return False

    def use_own_engine(self, *, startup_makes_tables: bool = False, for_app_factory: bool = False) -> None:
        self.engine = self.trigger = engine = self.fixtures.claim("engine", "sqlite_engine")
        create, patches = self._named("sqlalchemy", "create_engine"), []
        if self.is_async and not importlib.util.find_spec("aiosqlite"):
            self.obstacle = (
                "Async SQLAlchemy code is tested on SQLite. Install aiosqlite in the project's environment."
            )
        if self.is_async and not self.obstacle:
            parameters, theirs = "monkeypatch, tmp_path", "async_engine"
            start = [
                f"{engine} = {create}(f'sqlite:///{{tmp_path}}/test.db')",
                f"async_engine = {self._named('sqlalchemy.ext.asyncio', 'create_async_engine')}("
                f"f'sqlite+aiosqlite:///{{tmp_path}}/test.db', poolclass={self._named('sqlalchemy.pool', 'NullPool')})",
            ]
        else:
            parameters, theirs = "monkeypatch", engine
            options = f"connect_args={{'check_same_thread': False}}, poolclass={self._named('sqlalchemy.pool', 'StaticPool')}"
            start = [f"{engine} = {create}('sqlite://', {options})"]
        for home, name, old in self.engines:
            new = theirs if _is(old, "AsyncEngine") else engine
            patches.append(f"monkeypatch.setattr({self._holder(home, name)}, {new})")
        if (
            for_app_factory
        ):  # where Flask-SQLAlchemy gets its engine, whatever the factory's configuration says
            patches.append(f"monkeypatch.setattr('sqlalchemy.engine_from_config', lambda *_, **__: {engine})")
        factories = {id(it): (home, name, it, "") for home, name, it in reversed(self.makers)}
        factories |= {
            id(it): (home, name, it.session_factory, ".session_factory") for home, name, it in self.scoped
        }
        for home, name, maker, inner in factories.values():
            new = engine if not _is(maker.kw.get("bind"), "AsyncEngine") else theirs
            patches.append(
                f"monkeypatch.setitem({self._named(home.__name__, name)}{inner}.kw, 'bind', {new})"
            )
        ends = {id(it): f"{self._named(home.__name__, name)}.remove()" for home, name, it in self.scoped}
        make = [f"{owner}.metadata.create_all({engine})" for owner in self._metadata_owners()]
        body = ['"""An empty SQLite database, in place of the configured one."""', *start]
        body += [*([] if startup_makes_tables else make), *patches, f"yield {engine}"]
        self.define(engine, parameters, [*body, *ends.values(), f"{engine}.dispose()"])
        library = (
            "sqlmodel"
            if any(project.is_a(it, "sqlmodel", "SQLModel") for it in self.models)
            else "sqlalchemy.orm"
        )
        session = self.fixtures.claim("session", "db_session", "sqlite_session")
        body = [f"with {self._named(library, 'Session')}({engine}) as {session}:", f"    yield {session}"]
        self.define(session, engine, [*(make if startup_makes_tables else []), *body])
        self._use_session(session)
        if theirs != engine:
            self._define_async_session()

    def _define_async_session(self) -> None:
        create, kind = (
            self._named("sqlalchemy.ext.asyncio", it) for it in ("create_async_engine", "AsyncSession")
        )
        url = f"{self.engine}.url.set(drivername='sqlite+aiosqlite')"
        bind = f"bind = {create}({url}, poolclass={self._named('sqlalchemy.pool', 'NullPool')})"
        name = self.fixtures.claim("async_session", "async_db")
        body = [
            bind,
            f"yield (session := {kind}(bind, expire_on_commit=False))",
            "asyncio.run(session.close())",
        ]
        self.async_session = self.define(name, self.engine, body)

    def use_flask_app(self, app: str) -> None:
        """The project's own fixture has given the extension its database."""
        assert self.extension
        self.trigger, self.rows = app, self.fixtures.claim("rows", "select_rows")
        home, name, _ = self.extension
        db = project.named(self.subject, home.__name__, name, "database")
        names = {"app": app, "db": db, "rows": self.rows, "save": self.fixtures.claim("save", "save_row")}
        self.fixtures.define(_FLASK_ROWS.format(**names))
        self._add_recipes(self.fixtures.define(_FLASK_SAVE.format(**names)))

    def noun(self, table: str) -> str:
        return next(
            (project.snake_case(it.__name__) for it in self.models if it.__table__.name == table), table
        )

    def _holder(self, home: Any, name: str) -> str:
        """The first arguments of `monkeypatch.setattr`. A package's member may hide its module of that name."""
        with suppress(Exception):
            first, *rest = home.__name__.split(".")
            found = sys.modules[first]
            for part in rest:
                found = getattr(found, part)
            if found is home:
                return repr(f"{home.__name__}.{name}")
        self.subject.add_import("import sys")
        return f"sys.modules[{home.__name__!r}], {name!r}"

    def _metadata_owners(self) -> list[str]:
        if self.extension:
            return [project.named(self.subject, self.extension[0].__name__, self.extension[1], "database")]
        owners = {}
        for model in reversed(self.models):
            bases = [it for it in model.__mro__ if getattr(it, "metadata", None) is model.metadata]
            owners[id(model.metadata)] = next(filter(None, map(self._importable, reversed(bases))))
        return list(owners.values())

    def _importable(self, kind: type) -> str:
        if kind.__name__ == "SQLModel":
            return self._named("sqlmodel", "SQLModel")
        found = project.members(lambda it: it is kind)
        return self.subject.name_of(kind) or (self._named(found[0][0].__name__, found[0][1]) if found else "")

    def _use_session(self, session: str) -> None:
        self.session, self.rows = session, self.fixtures.claim("rows", "select_rows")
        self.fixtures.define(_ROWS.format(rows=self.rows, session=session))
        save = self.fixtures.claim("save", "save_row")
        self._add_recipes(self.fixtures.define(_SAVE.format(save=save, session=session)))

    def _add_recipes(self, save: str) -> None:
        named = {}
        for model in self.models:
            name, is_fixture = self.row_name(model)
            named[model.__table__] = self.recipes.add(Recipe(name, model, [] if is_fixture else [""]))
        for recipe in named.values():
            try:
                made = self._recipe(recipe, save, named)
            except Exception:  # a mapping that does not configure
                del self.recipes.by_name[recipe.name]
                continue
            recipe.key = made.key
            if recipe.steps:
                self.recipes.add(made)
            if re.fullmatch("User|Account", recipe.kind.__name__):
                self.user = self.recipes.by_name[recipe.name]
                self.other_user = self.recipes.add(another(made, self.free_name("other_user"))).name

    def _recipe(self, recipe: Recipe, save: str, named: dict[Any, Recipe]) -> Recipe:
        given, others = {}, []
        mapper = sys.modules["sqlalchemy"].inspect(recipe.kind)
        for attribute in mapper.column_attrs:
            column, key = attribute.columns[0], attribute.key
            if not hasattr(column, "foreign_keys") or key.startswith("_"):
                continue
            defaulted = column.default is not None or column.server_default is not None
            target = next((it.column for it in column.foreign_keys), None)
            if target is not None:
                parent = named.get(target.table)
                if (
                    parent
                    and parent is not recipe
                    and (not column.nullable or re.match("user|account", parent.name))
                ):
                    given[key] = f"{parent.name}.{target.key}"
                continue
            sources = self._sources(key, column)
            numbered = column.primary_key and sources[0] == "1"
            is_name = re.search(r"name$|title|email|slug|text|body", key)
            if not (defaulted or numbered) and (not column.nullable or is_name):
                given[key] = sources[0]
            if not column.primary_key:
                usual = given.get(key, repr(getattr(column.default, "arg", None)))
                varied = self.worth_trying(key, sources, has_choices=hasattr(column.type, "enums"))
                others += [(key, it) for it in varied if it != usual]
        call = f"{save}({project.name_of(self.subject, recipe.kind)}({{}}))"
        key = mapper.get_property_by_column(mapper.primary_key[0]).key
        return recipe_for(recipe.name, recipe.kind, call, given, others, key)

    def _sources(self, name: str, column: Any) -> list[str]:
        kind: Any = str
        with suppress(NotImplementedError):
            kind = column.type.python_type
        if issubclass(kind, enum.Enum):
            return [f"{project.name_of(self.subject, kind)}.{it.name}" for it in kind]
        if kind.__name__ in _SOURCES:
            return [_SOURCES[kind.__name__]]
        choices = getattr(column.type, "enums", None) or field_values.plain(
            name, _KINDS.get(kind.__name__, "string")
        )
        return list(map(repr, choices))

    def arguments(self, parameter: Parameter) -> list[str]:
        hint = parameter.hint
        if isinstance(hint, type) and hint is not object:
            wanted = {"Session": self.session, "AsyncSession": self.async_session, "Engine": self.engine}
            found = [it for kind, it in wanted.items() if it and project.is_a(hint, "sqlalchemy", kind)]
        else:
            found = (
                [self.session] if self.session and parameter.name in ("session", "db", "db_session") else []
            )
        return found or super().arguments(parameter)

    def retries(self, trial: Trial) -> Iterator[list[str]]:
        """Code that opens sessions of its own is called again with the engine replaced."""
        if (
            self.engine
            and (trial.stopped or trial.error)
            and self.engine not in self.fixtures.needed_by(trial.steps)
        ):
            used = project.reach(call.operation.function for call in trial.calls)[1]
            if any(it is thing for _, _, it in (*self.engines, *self.makers, *self.scoped) for thing in used):
                yield [self.session, *trial.steps]
        yield from super().retries(trial)
