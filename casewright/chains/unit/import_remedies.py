"""Statements that let a module be imported after all, when it lacks a variable or an app."""

import re
from itertools import islice

from casewright.chains.unit.conventions import text_of
from casewright.chains.unit.usage import MOST_FILES, TEST_FILE
from casewright.runner.project import python_files
from casewright.sources.python import Module

_UNSET = re.compile(
    r"""(?m)raise KeyError\(key\) from None\nKeyError: '(\w+)'|in __getitem__\nKeyError: '([A-Z][A-Z_0-9]+)'"""
    r"|Set the (\w+) environment variable|(\w+) not found\. Declare it as envvar"
)
_NO_DATABASE = re.compile(
    r"OperationalError|sqlalchemy\.exc\.ArgumentError|No module named '(psycopg|pymysql|MySQLdb)"
)
_DATABASE_URL = r"(?:SQLALCHEMY_)?(?:DATABASE|DB)_(?:URL|URI|DSN)"
_PLACEHOLDERS = {
    _DATABASE_URL: "sqlite://",
    r"URL|URI|ENDPOINT": "https://example.com",
    r"HOST|DOMAIN|SERVER": "example.com",
    r"EMAIL|MAIL_FROM": "admin@example.com",
    r"PORT|MINUTES|SECONDS|DAYS|TIMEOUT|SIZE|LIMIT|COUNT": "30",
    r"DEBUG|ENABLED": "0",
    r"ALGORITHM": "HS256",
}


def remedy(failure: str, module: Module, prelude: list[str]) -> list[str] | None:
    """A prelude to try in place of the one that has failed so, if there is any."""
    names = ["".join(groups) for groups in _UNSET.findall(failure)]
    if re.search(r"validation errors? for \w*(Settings|Config)", failure):
        names += [name.upper() for name in re.findall(r"(?m)^(\w+)\n\s+[Ff]ield required", failure)]
    before = [f"os.environ.setdefault({name!r}, {_placeholder(name)!r})" for name in names]
    if _NO_DATABASE.search(failure):
        found = (it for _, text in _sources(module) for it in re.findall(rf"(?i)\b{_DATABASE_URL}\b", text))
        before += [f"os.environ[{name!r}] = 'sqlite://'" for name in sorted({it.upper() for it in found})]
    after = _app_first(module, failure)
    longer = list(dict.fromkeys([*(["import os"] if before else []), *before, *prelude, *after]))
    return longer if set(longer) != set(prelude) else None


def _placeholder(name: str) -> str:
    return next((it for words, it in _PLACEHOLDERS.items() if re.search(rf"(^|_)({words})$", name)), "test")


def _sources(module: Module) -> list[tuple[str, str]]:
    """The name and text of each module of the project, the outermost first."""
    root = module.import_root
    paths = (it for it in islice(python_files(root), MOST_FILES) if not TEST_FILE.fullmatch(it.name))
    named = (
        (".".join(it.relative_to(root).with_suffix("").parts), it) for it in paths if it.name != "conftest.py"
    )
    return [
        (name.removesuffix(".__init__"), text_of(it))
        for name, it in sorted(named, key=lambda it: it[0].count("."))
    ]


def _app_first(module: Module, failure: str) -> list[str]:
    """Views may need their app's context, or expect the app to be the one that imports them."""
    needs_context = "Working outside of application context" in failure
    if not (needs_context or "partially initialized module" in failure):
        return []
    homes = (
        it for it in _sources(module) if re.search(r"= (Flask|FastAPI)\(", it[1]) and it[0] != module.name
    )
    name, text = next(homes, ("flask", ""))
    home = f"importlib.import_module({name!r})"
    if not needs_context:
        return ["import importlib", home] if text else []
    made = re.search(r"(?m)^(\w+) = Flask\(|^def (create_\w*app|make_app)\(", text)
    app = (
        f"{home}.{made[1] or made[2] + '()'}" if made else "importlib.import_module('flask').Flask(__name__)"
    )
    return ["import importlib", f"with {app}.app_context():\n    importlib.import_module({module.name!r})"]
