"""Finding the settings under which a module of a Django project, or of a reusable app, can be imported."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from casewright.chains.unit.conventions import Conventions, text_of
from casewright.sources.python import Module

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_SETS_VARIABLE = re.compile(rf"""{_VARIABLE}["']?\]?\s*[,=:]\s*["']?([\w.]+)""")
_IMPORTS_DJANGO = re.compile(r"(?m)^\s*(from|import) (django|rest_framework)\b")
_LAUNCHERS = ("manage.py", "runtests.py", "tox.ini", "noxfile.py")
_HAS_PLUGIN = "import importlib.util as u, sys; sys.exit(not u.find_spec('pytest_django'))"
_CONTRIBUTED = ("auth", "contenttypes", "sessions", "messages")
_MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]


def django_prelude(
    module: Module, conventions: Conventions, python: str, env: Mapping[str, str]
) -> list[str] | None:
    """The statements that set Django up. None if it is no Django project, and empty if pytest does that."""
    env = {**os.environ, **env}
    if any(re.search(r"settings\.configure\(|django\.setup\(", text_of(it)) for it in conventions.conftests):
        return []
    named = re.search(r"--ds[= ]([\w.]+)", text_of(conventions.configuration))
    configured = conventions.option(_VARIABLE) or (named[1] if named else "")
    if configured and _has_plugin(python, env):
        return []
    imports_django = bool(_IMPORTS_DJANGO.search(text_of(module.path)))
    given = env.get(_VARIABLE, "") if imports_django or _app_of(module) else ""
    if settings := configured or given or next(_settings_modules(module, conventions.root), ""):
        return [
            "import os",
            "import django",
            f"os.environ.setdefault({_VARIABLE!r}, {settings!r})",
            "django.setup()",
        ]
    return _own_settings(module) if imports_django else None


def _has_plugin(python: str, env: Mapping[str, str]) -> bool:
    if env.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        return False
    return subprocess.run([python, "-I", "-c", _HAS_PLUGIN], capture_output=True).returncode == 0


def folder_of(settings: str, folders: list[Path]) -> Path | None:
    """The first of them from which that module can be imported."""
    paths = ((it, it.joinpath(*settings.split("."))) for it in folders)
    return next((it for it, path in paths if path.with_suffix(".py").is_file() or path.is_dir()), None)


def settings_in(prelude: list[str]) -> str:
    return next(iter(_SETS_VARIABLE.findall("\n".join(prelude))), "")


def _settings_modules(module: Module, root: Path) -> Iterator[str]:
    folders = dict.fromkeys((module.import_root, root))
    for path in (folder / name for name in _LAUNCHERS for folder in folders):
        yield from (it for it in _SETS_VARIABLE.findall(text_of(path)) if folder_of(it, list(folders)))
    for folder in folders:
        for path in sorted(folder.glob("test*/*settings*.py")):
            if "INSTALLED_APPS" in text_of(path):
                yield ".".join(path.relative_to(folder).with_suffix("").parts)


def _app_of(module: Module) -> str:
    """The nearest package that looks like a Django app."""
    for folder in module.path.parents:
        if folder == module.import_root:
            break
        if any(
            _IMPORTS_DJANGO.search(text_of(folder / name)) for name in ("apps.py", "models.py", "urls.py")
        ):
            return ".".join(folder.relative_to(module.import_root).parts)
    return ""


def _own_settings(module: Module) -> list[str]:
    """For a reusable app that brings none."""
    apps = [*(f"django.contrib.{name}" for name in _CONTRIBUTED), *filter(None, [_app_of(module)])]
    settings = {
        "INSTALLED_APPS": apps,
        "MIDDLEWARE": _MIDDLEWARE,
        "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        "TEMPLATES": [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
        "SECRET_KEY": "test",
        "USE_TZ": True,
    }
    given = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    return [
        "import django",
        "import django.conf",
        f"if not django.conf.settings.configured:\n    django.conf.settings.configure({given})\n    django.setup()",
    ]
