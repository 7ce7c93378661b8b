"""What importing a module does to the user's files. Its tests will do the same, with no sandbox around them."""

from collections.abc import Sequence
from pathlib import Path

from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.runner.guest.casewright_guest.view import OVERWRITES, REMOVES, SEARCHES, STARTS, WRITES
from casewright.runner.throwaway import Effect

_MOST_NAMED = 5


def import_danger(effects: Sequence[Effect], can_remove: bool, setting: ImportSetUp) -> str:
    """Why the module must get no tests, or an empty string."""
    if losses := [effect for effect in effects if effect.kind in (REMOVES, OVERWRITES)]:
        cause = described(losses, setting.workspace)
    elif can_remove and (searches := [effect for effect in effects if effect.kind == SEARCHES]):
        cause = f"may remove what it finds when it {described(searches, setting.workspace)}"
    else:
        return ""
    return (
        f"{setting.module.name} got no tests, because importing it {cause}, and each run of its tests would too. "
        "Your files were not changed. Move that code into a function, or accept it with --allow-write PATH."
    )


def import_warnings(effects: Sequence[Effect], setting: ImportSetUp) -> list[str]:
    if not (changes := [effect for effect in effects if effect.kind in (WRITES, STARTS)]):
        return []
    return [
        f"Importing {setting.module.name} {described(changes, setting.workspace)}. "
        "That will happen outside the sandbox when you run its tests yourself."
    ]


def described(effects: Sequence[Effect], workspace: Path) -> str:
    by_kind: dict[str, list[str]] = {}
    for effect in effects[:_MOST_NAMED]:
        path = Path(effect.target)
        name = str(path.relative_to(workspace)) if path.is_relative_to(workspace) else effect.target
        by_kind.setdefault(effect.kind, []).append(name)
    text = " and ".join(f"{kind} {', '.join(names)}" for kind, names in by_kind.items())
    return f"{text} and more" if len(effects) > _MOST_NAMED else text
