"""Named environments: `[tool.casewright.profiles.NAME]` in the project's pyproject.toml."""

import os
from collections.abc import Mapping
from pathlib import Path

from casewright.accounts import Accounts, parts_of
from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.redaction import collect, is_model_key
from casewright.redaction.project import dotenv_variables
from casewright.settings import project_table

_KEYS = ("base_url", "accounts", "variables")


def with_profile(options: GenerateOptions, workspace: Path) -> GenerateOptions:
    """The options over those of their profile. An account that cannot be used is refused here, before any work."""
    if not (options.profile or options.accounts):
        return options
    profile = _profile(options.profile, workspace) if options.profile else GenerateOptions()
    environment = dict(dotenv_variables(workspace)) | dict(os.environ) | options.env
    variables = {
        name: _value(name, value, environment)
        for name, value in profile.variables.items()
        if name not in options.variables
    }
    collect(variables)
    accounts = _merged(profile.accounts, options.accounts)
    wanted = (parts_of(it)[1] for it in accounts.values())
    merged = options.model_copy(
        update={
            "base_url": options.base_url or profile.base_url,
            "accounts": accounts,
            "variables": variables | options.variables,
            "env": options.env | {name: environment[name] for name in wanted if name in environment},
        }
    )
    Accounts(merged)
    return merged


def _profile(name: str, workspace: Path) -> GenerateOptions:
    profiles = project_table(workspace.resolve()).get("profiles", {})
    profiles = profiles if isinstance(profiles, dict) else {}
    table = profiles.get(name)
    if not isinstance(table, dict):
        others = f", or choose from: {', '.join(profiles)}" if profiles else ""
        raise InputError(
            f"There is no profile named {name!r}.",
            f"Add [tool.casewright.profiles.{name}] to pyproject.toml{others}.",
        )
    table = {key.replace("-", "_"): value for key, value in table.items()}
    if unknown := [key for key in table if key not in _KEYS]:
        raise InputError(f"The profile {name!r} has the key {unknown[0]!r}.", f"Use {', '.join(_KEYS)}.")
    try:
        return GenerateOptions.of(table)
    except InputError as error:
        raise InputError(f"In the profile {name!r}: {error}") from None


def _value(name: str, value: str, environment: Mapping[str, str]) -> str:
    if not value.startswith("env:"):
        return value
    variable = value.removeprefix("env:")
    if variable not in environment or is_model_key(environment[variable]):
        raise InputError(
            f"The variable {variable}, which the profile names for {name}, is not set or is the model's key.",
            "Set it in the environment or in .env.",
        )
    return environment[variable]


def _merged(of_profile: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """An account that is given again by its bare name keeps the profile's roles."""
    keys = {key.rpartition(":")[2]: key for key in of_profile}
    merged = dict(of_profile)
    for key, value in given.items():
        if ":" in key:
            merged.pop(keys.get(key.rpartition(":")[2], ""), None)
        merged[keys.get(key, key)] = value
    return merged
