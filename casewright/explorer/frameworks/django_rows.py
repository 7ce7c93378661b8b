"""Django's test database and outbox, with pytest-django or without it."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..literals import literal
from . import field_values, plain_calls, project, row_changes
from .databases import Database, another, recipe_for
from .recipes import Recipe

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial

_NOT_ALLOWED = "Database access not allowed"  # pytest-django's words too
_KINDS = {
    "Integer": "integer",
    "Boolean": "boolean",
    "Float": "number",
    "Decimal": "number",
    "Email": "email",
}
_KINDS |= {
    "DateTime": "date-time",
    "Date": "date",
    "Time": "time",
    "URL": "uri",
    "UUID": "uuid",
    "JSON": "object",
}
_SOURCES = {"Decimal": "Decimal('2.50')", "Date": "dt.date(2024, 3, 15)", "Duration": "dt.timedelta(hours=1)"}
_SOURCES |= {
    "DateTime": "dt.datetime(2024, 3, 15, 10, 30, tzinfo=dt.timezone.utc)",
    "Time": "dt.time(10, 30)",
}
_MOST_MODELS = 150


def kind_of(field: Any) -> str:
    """For a field of a model, a form or a serializer."""
    names = [kind.__name__ for kind in type(field).__mro__]
    return next((kind for name in names for word, kind in _KINDS.items() if word in name), "string")


class DjangoRows(Database):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.settings = importlib.import_module("django.conf").settings
        self._django = importlib.import_module("django.db")
        self._mail = importlib.import_module("django.core.mail")
        # Or the first message would ask the network for this machine's name.
        importlib.import_module("django.core.mail.utils").DNS_NAME._fqdn = "localhost"
        self.has_plugin = (
            "django_db_setup" in self.fixtures.of_plugins or "django_db_setup" in self.fixtures.project
        )
        self.fixtures.always |= self.has_plugin
        self._sent, self._outbox = 0, f"{self.named('django.core', 'mail')}.outbox"
        engines = {it.get("ENGINE", "").rpartition(".")[2] for it in self.settings.DATABASES.values()}
        if self.has_plugin and (engines == {"sqlite3"} or runner.network) and "db" in self.fixtures.names:
            self.trigger = "db"
        else:
            self._define_database()
        apps = importlib.import_module("django.apps").apps
        self._models = {it._meta.db_table: it for it in apps.get_models(include_auto_created=True)}
        self.user_model = None
        if apps.is_installed("django.contrib.auth"):
            self.user_model = apps.get_model(self.settings.AUTH_USER_MODEL)
        managers = (type(it) for model in apps.get_models() for it in model._meta.managers)
        querysets = (it._queryset_class for model in apps.get_models() for it in model._meta.managers)
        runner.operations.leave_to_framework([*managers, *querysets])
        self._add_recipes([it for it in apps.get_models() if project.is_own(it) or it is self.user_model])

    def named(self, home: str, name: str) -> str:
        return project.named(self.subject, home, name, f"django_{name}")

    def _define_database(self) -> None:
        named, shared = self.named, self.fixtures.claim("sqlite_database")
        connections = named("django.db", "connections")
        swap = [
            f"configured = {{alias: {connections}[alias] for alias in {connections}}}",
            "in_memory = {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}",
            f"sqlite = {named('django.db.utils', 'ConnectionHandler')}({{'default': in_memory}})['default']",
            "for alias in configured:",
            f"    {connections}[alias] = sqlite",
            f"{named('django.core.management', 'call_command')}('migrate', run_syncdb=True, verbosity=0)",
            "yield",
            "for alias, connection in configured.items():",
            f"    {connections}[alias] = connection",
            "sqlite.connection.close()",
        ]
        atomic = [f"with {named('django.db', 'transaction')}.atomic():", "    yield"]
        atomic.append(f"    {named('django.db', 'transaction')}.set_rollback(True)")
        if self.has_plugin:
            swap = ["with django_db_blocker.unblock():", *(f"    {line}" for line in swap)]
        else:
            start, end = (
                named("django.test.utils", f"{it}_test_environment") for it in ("setup", "teardown")
            )
            swap = [f"{start}(debug=False)", *swap, f"{end}()"]
            atomic.insert(0, f"{self._outbox}.clear()")
        about = '"""An empty SQLite database, in place of the configured one."""'
        self.define(
            shared, "django_db_blocker" if self.has_plugin else "", [about, *swap], "(scope='module')"
        )
        self.trigger = self.fixtures.claim("db", "database")
        self.define(self.trigger, shared, ['"""Undoes what the test writes."""', *atomic])
        wrapper = importlib.import_module("django.db.backends.base.base").BaseDatabaseWrapper
        cursor = wrapper._cursor

        def guarded(*arguments: Any, **options: Any) -> Any:
            if self.trigger not in self.fixtures.active:
                raise RuntimeError(_NOT_ALLOWED)
            return cursor(*arguments, **options)

        wrapper._cursor = guarded

    def _add_recipes(self, models: list[Any]) -> None:
        fixtures = set()
        for model in models[:_MOST_MODELS]:
            name, is_fixture = self.row_name(model)
            self.recipes.add(Recipe(name, model, [], key="pk"))
            fixtures |= {name} if is_fixture else set()
        for old in [it for it in self.recipes.by_name.values() if it.kind in models]:
            made = self._recipe(old.name, old.kind)
            if old.name not in fixtures:
                self.recipes.add(made)
            if old.kind is self.user_model:
                self.user = self.recipes.by_name[old.name]
                self.other_user = self.recipes.add(another(made, self.free_name("other_user"))).name

    def _recipe(self, name: str, model: Any) -> Recipe:
        given, others = {}, []
        is_user = model is self.user_model
        for field in model._meta.concrete_fields:
            automatic = getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)
            if (
                field.auto_created
                or automatic
                or (is_user and field.name in ("password", "last_login", "date_joined"))
            ):
                continue
            needed = not (field.has_default() or field.null or (field.blank and field.empty_strings_allowed))
            if field.is_relation:
                parent = self.recipes.of(field.related_model)
                if parent and parent.kind is not model and (needed or parent.kind is self.user_model):
                    given[field.name] = parent.name
                elif parent and parent.kind is not model:
                    others.append((field.name, parent.name))
                continue
            sources = self._sources(field)
            if needed or (field.unique and not field.has_default()) or (is_user and field.name == "email"):
                given[field.name] = sources[0]
            usual = given.get(field.name, repr(field.default))
            varied = self.worth_trying(field.name, sources, has_choices=bool(field.choices))
            others += [(field.name, it) for it in varied if it != usual]
        manager = model._meta.default_manager.name
        call = self.factory_of(model) or f"{self.model_name(model)}.{manager}.create"
        return recipe_for(name, model, f"{call}({{}})", given, others, "pk")

    def _sources(self, field: Any) -> list[str]:
        if field.choices:
            return [
                literal(getattr(key, "value", key), self.subject, False) or "None"
                for key, _ in field.flatchoices
            ]
        if source := _SOURCES.get(field.get_internal_type().removesuffix("Field")):
            return [source if self.settings.USE_TZ else source.replace(", tzinfo=dt.timezone.utc", "")]
        return list(
            map(
                repr,
                field_values.within(field_values.plain(field.name, kind_of(field)), None, field.max_length),
            )
        )

    def model_name(self, model: Any) -> str:
        return project.name_of(self.subject, model)

    def query(self, scope: dict[str, Any]) -> row_changes.Query:
        connection = self._django.connection
        connection.ensure_connection()
        return lambda sql: connection.connection.execute(sql).fetchall()

    def noun(self, table: str) -> str:
        return project.snake_case(self._models[table].__name__) if table in self._models else table

    def assertions(self, change: row_changes.Change, scope: dict[str, Any]) -> Iterator[str]:
        model = self._models.get(change.table)
        if model and model._meta.auto_created:
            owner = model._meta.auto_created
            field = next(it for it in owner._meta.many_to_many if it.remote_field.through is model)
            if self.recipes.of(owner):
                yield f"assert {self.model_name(owner)}.{field.name}.through.objects.count() == {change.count}"
        if not model or not self.recipes.of(model):
            return
        rows = f"{self.model_name(model)}.{model._meta.default_manager.name}"
        fields = [it for it in model._meta.concrete_fields if it.column in change.columns]
        if change.verb == "adds":  # what it has merely left as it is says nothing
            last = model._base_manager.order_by("pk").last()
            fields = [
                it
                for it in fields
                if it.value_from_object(last) != it.get_default() or it.name == "is_active"
            ]
        ordered = f"{rows}.order_by('pk')" if change.count > 1 else rows
        shown = f"{ordered}.values({', '.join(repr(it.attname) for it in fields)})"
        shown = (
            f"{shown}.last()" if change.added else f"{shown}.get()" if change.count == 1 else f"list({shown})"
        )
        if fields and (source := literal(eval(shown, scope), self.subject)):
            yield f"assert {shown} == {source}"
        else:
            yield f"assert {rows}.count() == {eval(f'{rows}.count()', scope)}"

    def plain_calls(self) -> Iterator[list[str]]:
        yield from super().plain_calls()
        for recipe in (it for it in self.recipes.by_name.values() if it.kind):
            for manager in recipe.kind._meta.managers:
                owner = f"{self.model_name(recipe.kind)}.{manager.name}"
                for kind in (type(manager), manager._queryset_class):
                    yield from ([recipe.name, it] for it in plain_calls.of_methods(self.runner, owner, kind))

    def before_last_step(self, trial: Trial, scope: dict[str, Any]) -> None:
        super().before_last_step(trial, scope)
        self._sent = len(getattr(self._mail, "outbox", ()))

    def effects(self, trial: Trial, scope: dict[str, Any]) -> Iterator[str]:
        yield from super().effects(trial, scope)
        if (
            project.is_a(trial.value, "django", "QuerySet")
            and not trial.error
            and self.trigger in self.fixtures.active
        ):
            yield from self.rows_in(trial.steps[-1].partition(" = ")[0], trial.value, scope)
        outbox = getattr(self._mail, "outbox", [])
        if len(outbox) <= self._sent:
            return
        if not self.has_plugin and self.trigger not in self.fixtures.active:
            trial.unfit = _NOT_ALLOWED  # alone, it would send real mail
            return
        trial.deeds.append("sends mail")
        name = self._outbox
        yield f"assert [message.to for message in {name}] == {[list(it.to) for it in outbox]!r}"
        for part in ("subject", "body"):
            text = str(getattr(outbox[-1], part))
            if not any(row_changes.is_volatile(word, trial.steps) for word in re.split(r"[\s?]", text)):
                yield from (f"assert {name}[-1].{part} == {it}" for it in [literal(text, self.subject)] if it)
            elif start := re.match(r"[^\W\d][^\d\n:/]{12,60}(?= )", text):
                yield f"assert {name}[-1].{part}.startswith({start[0]!r})"

    def rows_in(self, place: str, rows: Any, scope: dict[str, Any]) -> Iterator[str]:
        """An assertion on a queryset, if the test has a name for each of its rows."""
        names = {
            it: name
            for name, it in scope.items()
            if name.removeprefix("earlier_") in self.recipes.by_name and hasattr(it, "pk")
        }
        if all(project.is_a(it, "django", "Model") and it in names for it in rows):
            yield f"assert list({place}) == [{', '.join(names[it] for it in rows)}]"

    def completed(self, steps: list[str]) -> list[str]:
        has_rows = any(step.partition(" = ")[0] in self.recipes.by_name for step in steps)
        return [self.trigger, *steps] if has_rows and self.trigger not in steps else steps

    def retries(self, trial: Trial) -> Iterator[list[str]]:
        refused = _NOT_ALLOWED in f"{trial.error}{trial.unfit}" or trial.stopped.startswith("socket")
        if refused and self.trigger not in trial.steps:
            yield [self.trigger, *trial.steps]
        yield from super().retries(trial)

    def advice(self) -> str:
        return (
            f"This is a Django project. A test that uses the database, the client or mail must take the `{self.trigger}` "
            "fixture. Mail goes to django.core.mail.outbox."
        )
