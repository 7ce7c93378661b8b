"""A virtual environment for each subject and peer, made once."""

import subprocess
import sys

import platformdirs


def environment(name, *requirements):
    """The `bin` folder of an environment with these requirements."""
    folder = platformdirs.user_cache_path("casewright-bench") / name
    ready = folder / "ready"
    if not ready.exists() or ready.read_text() != repr(requirements):
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", *requirements], check=True)
        ready.write_text(repr(requirements))
    return folder / "bin"
