"""What a child process may write, reach and see of our environment."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from casewright.errors import InputError
from casewright.redaction import is_model_key
from casewright.results import Protection

GUEST_PATH = Path(__file__).with_name("guest")
_FIRST_ABI_WITH_TCP = 4
FIRST_ABI_WITH_SIGNALS = 6
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full")
_SHARED_DEVICES = ("/dev/shm", "/dev/ptmx", "/dev/pts")
_MODEL_CREDENTIAL = re.compile(
    r"(LLM|(AZURE_)?OPENAI|ANTHROPIC|OLLAMA|GOOGLE|GEMINI|GROQ|MISTRAL|COHERE|DEEPSEEK|DASHSCOPE|MOONSHOT"
    r"|ZHIPUAI|XAI|TOGETHER|FIREWORKS|OPENROUTER|PPLX|NVIDIA|LANGCHAIN|LANGSMITH)_(API_KEY|ADMIN_KEY|AUTH_TOKEN)"
    r"|HF_TOKEN|HUGGING_?FACE_?HUB_(API_)?TOKEN|AWS_BEARER_TOKEN_BEDROCK",
    re.IGNORECASE,
)


@cache
def landlock_abi() -> int:
    """The kernel's Landlock version, or 0 where there is none."""
    if sys.platform != "linux":
        return 0
    from py_landlock import LandlockError, get_abi_version

    try:
        return int(get_abi_version())
    except (LandlockError, OSError):
        return 0


@cache
def can_confine_metadata() -> bool:
    """Not on every architecture, and not under another supervisor, such as that of some containers."""
    with tempfile.TemporaryDirectory() as folder:
        probe = [sys.executable, "-I", "-S", Path(__file__).with_name("metadata.py"), Path(folder).resolve()]
        return subprocess.run(list(map(str, probe)), capture_output=True).returncode == 0


@dataclass(frozen=True)
class Sandbox:
    scratch: Path
    writable: Sequence[Path]
    network: bool
    readable: Sequence[Path] | None = None  # None: everything
    ports: Sequence[int] = ()  # that may be connected to, though the network is closed

    @property
    def protection(self) -> Protection:
        abi = landlock_abi()
        return Protection(
            writes_confined=abi > 0 and can_confine_metadata(),
            network_closed=not self.network and abi >= _FIRST_ABI_WITH_TCP,
        )

    def confine(self, command: Sequence[str]) -> list[str]:
        if missing := [path for path in self.writable if not path.exists()]:
            raise InputError(f"The allow_write path {missing[0]} does not exist.", "Create it first.")
        if not landlock_abi():
            return list(command)
        import py_landlock

        devices = _DEVICES + _SHARED_DEVICES if self.readable is None else _DEVICES
        paths = [self.scratch, *self.writable, *(path for path in map(Path, devices) if path.exists())]
        # A process can have one supervisor. A job of the service leaves it to those that run the user's code.
        supervised = self.readable is None and can_confine_metadata()
        rules = {
            "metadata": [str(it.resolve()) for it in paths if str(it) not in _DEVICES] if supervised else [],
            "library": str(Path(py_landlock.__file__).parents[1]),
            "writable": [str(path.resolve()) for path in paths],
            "network": self.network,
            "readable": None if self.readable is None else list(map(str, self.readable)),
            "ports": list(self.ports),
        }
        launcher = str(Path(__file__).with_name("launcher.py"))
        return [sys.executable, "-I", "-S", launcher, json.dumps(rules), *command]

    def environment(self, extra: Mapping[str, str], import_paths: Sequence[Path] = ()) -> dict[str, str]:
        env = {
            name: value
            for name, value in os.environ.items()
            if not (
                _MODEL_CREDENTIAL.fullmatch(name) or is_model_key(value) or name.startswith("PYTEST_XDIST")
            )
        }
        env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.scratch))
        env |= {"PYTHONIOENCODING": "utf-8:backslashreplace", "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}
        env |= {"PYTHONDONTWRITEBYTECODE": "1", **extra}
        paths = [env.get("PYTHONPATH", ""), *map(str, import_paths), str(GUEST_PATH)]
        return env | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}

    def hint(self, message: str) -> str:
        """Name the option that lifts the rule which probably caused this failure."""
        protection = self.protection
        denied = re.search(r"\[Errno 13\] Permission denied(: b?['\"].*?['\"])?", message)
        looked_up = re.search(r"name resolution|Name or service not known", message)
        if denied and denied[1] and landlock_abi():
            return (
                f"The sandbox may have stopped a write to{denied[1][1:]}. "
                "Allow it with --allow-write PATH (allow_write=[PATH] in Python)."
            )
        if (denied or looked_up) and protection.network_closed:
            return "The sandbox closed the network. Open it with --network (network=True in Python)."
        if landlock_abi() and re.search(r"Permission denied|readonly database|unable to open data", message):
            return "If the sandbox stopped a write, allow it with --allow-write PATH (allow_write=[PATH] in Python)."
        return ""
