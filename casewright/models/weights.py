"""The embedded model's weights: quantized once, and kept."""

import hashlib
import json
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from casewright import events
from casewright.errors import InputError, ModelError
from casewright.models.download import OWN_MODEL, Download
from casewright.settings import home
from casewright.text import plural

_FORMAT_VERSION = 1
# Below this size 8 bits are faster than 4, and lose less.
_SMALL_MODEL_BYTES = 1_500_000_000
_QUANTIZE_SECONDS_PER_GB = 120  # about six times what two cores need
_BYTES_A_MINUTE = 3_500_000_000
_QUANTIZE = """
import sys, mistralrs
original, target, level, precision = sys.argv[1:]
dtype = getattr(mistralrs.ModelDType, precision)
mistralrs.Runner(mistralrs.Which.Plain(original, write_uqff=target, dtype=dtype), in_situ_quant=level)
"""


def cache_folder(name: str) -> Path:
    """Where the quantized weights of a hub id or a local folder are, or will be."""
    identity = name
    if (local := Path(name).expanduser()).is_dir():
        identity = str(
            [(str(file), file.stat().st_mtime_ns) for file in sorted(local.resolve().glob("*.safetensors"))]
        )
    label = re.sub(r"[^\w.-]", "_", local.name)
    return (
        home() / "models" / f"v{_FORMAT_VERSION}-{label}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    )


def quantized_weights(name: str, timeout: float) -> Path:
    folder = cache_folder(name)
    try:
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.is_dir():
                    _quantize(_original(name), folder, timeout)
    except OSError as error:
        raise ModelError(
            f"Cannot store the model in {folder}: {error}.", "Set CASEWRIGHT_HOME elsewhere."
        ) from None
    return folder


def _original(name: str) -> Path:
    with Download(name) as download:
        return download.wait()


def _precision(original: Path) -> str:
    """Left to itself, mistralrs widens every weight to 32 bits first: twice the memory for the same result."""
    try:
        config = json.loads((original / "config.json").read_bytes())
    except (OSError, ValueError):
        return "Auto"  # mistralrs will say what is wrong
    stored_as = isinstance(config, dict) and (config.get("dtype") or config.get("torch_dtype"))
    return "BF16" if stored_as == "bfloat16" else "Auto"


def _cost(size: int, precision: str) -> str:
    minutes = plural(math.ceil(size / _BYTES_A_MINUTE), "minute")
    gigabytes = math.ceil(size / 1e9 * (1 if precision == "BF16" else 2) + 0.5)
    return f"On two cores that takes about {minutes} and {gigabytes} GB of memory."


def _quantize(original: Path, folder: Path, timeout: float) -> None:
    size = sum(file.stat().st_size for file in original.glob("*.safetensors"))
    if not size:
        raise InputError(f"{original} has no .safetensors file.", "For GGUF weights, use Ollama.")
    precision = _precision(original)
    events.emit(events.Notice(f"Quantizing the model, once. {_cost(size, precision)}"))
    draft = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    level = "Q8_0" if size < _SMALL_MODEL_BYTES else "Q4K"
    seconds = timeout + size / 1e9 * _QUANTIZE_SECONDS_PER_GB
    try:
        # In a child, which Ctrl-C or the time-out can stop and which gives its memory back.
        done = subprocess.run(
            [sys.executable, "-P", "-c", _QUANTIZE, original, draft / "model.uqff", level, precision],
            env=os.environ | {"RUST_LOG": "off", "RUST_BACKTRACE": "0"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        shutil.rmtree(draft, ignore_errors=True)
        raise ModelError(
            f"Quantizing {original} took over {seconds:.0f} s; mistralrs never finishes with some models.",
            f"On a slow machine, raise LLM_TIMEOUT. {OWN_MODEL}",
        ) from None
    if done.returncode:
        shutil.rmtree(draft, ignore_errors=True)
        cause = (done.stderr.strip().splitlines() or ["it was killed, probably for lack of memory"])[-1]
        raise ModelError(f"Cannot quantize {original}: {cause}.", OWN_MODEL)
    for template in original.glob("*.jinja"):
        shutil.copyfile(template, draft / template.name)
    draft.rename(folder)
