"""The stand-ins that a module could need."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from ..extensions import Extension
from ..subject import source_of
from .http_servers import Web, clients_of
from .mocks import Mocks
from .privates import Privates
from .programs import Programs
from .storage import Storage

if TYPE_CHECKING:
    from ..execution import Runner


def stand_ins_for(runner: Runner) -> list[Extension]:
    subject = runner.subject
    modules = [vars(module) for module in subject.siblings()]
    for library, name in (("pandas", "pd"), ("numpy", "np")):
        is_used = library in source_of(subject.module) or any(name in it for it in modules)
        if is_used and library in sys.modules:
            subject.add_import(f"import {library} as {name}")
    if re.search(r"\b(fields|asdict|is_dataclass)\(", source_of(subject.module)):
        subject.add_import("from dataclasses import make_dataclass")
    extensions: list[Extension] = [Web(runner, client) for client in clients_of(runner)]
    if "subprocess" in source_of(subject.module) or any("subprocess" in it for it in modules):
        extensions.append(Programs(runner))
    return [*extensions, Mocks(runner), Storage(runner), Privates(runner)]
