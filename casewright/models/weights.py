"""The embedded model's weights: quantized once, and kept."""

import hashlib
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

_FORMAT_VERSION = 1
# Below this size 8 bits are faster than 4, and lose less.
_SMALL_MODEL_BYTES = 1_500_000_000
_QUANTIZE_SECONDS_PER_GB = 120  # about six times what two cores need
_QUANTIZE = """
import sys, mistralrs
mistralrs.Runner(mistralrs.Which.Plain(sys.argv[1], write_uqff=sys.argv[2]), in_situ_quant=sys.argv[3])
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


def _quantize(original: Path, folder: Path, timeout: float) -> None:
    size = sum(file.stat().st_size for file in original.glob("*.safetensors"))
    if not size:
        raise InputError(f"{original} has no .safetensors file.", "For GGUF weights, use Ollama.")
    events.emit(events.Notice("Quantizing the model, once. This takes about a minute."))
    draft = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    level = "Q8_0" if size < _SMALL_MODEL_BYTES else "Q4K"
    seconds = timeout + size / 1e9 * _QUANTIZE_SECONDS_PER_GB
    try:
        # In a child, which Ctrl-C or the time-out can stop and which gives its memory back.
        done = subprocess.run(
            [sys.executable, "-P", "-c", _QUANTIZE, str(original), str(draft / "model.uqff"), level],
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
