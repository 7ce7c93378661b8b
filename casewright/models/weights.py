"""Downloading the embedded model, and quantizing it once."""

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
from casewright.settings import home

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
OWN_MODEL = "To use your own model, pass --model ollama:NAME, or --model openai:NAME with LLM_BASE_URL."
_FORMAT_VERSION = 1
_WANTED = ["*.json", "*.safetensors", "*.jinja", "tokenizer.model"]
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
    if (local := Path(name).expanduser()).is_dir():
        return local
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise InputError(
            f"{name} is neither a folder nor a hub id.", f"Give one such as embedded:{DEFAULT_MODEL}."
        )
    from huggingface_hub import snapshot_download

    cached = _cached_snapshot(name)
    if cached and (cached / "tokenizer.json").is_file() and (cached / "tokenizer_config.json").is_file():
        return cached
    try:
        planned = snapshot_download(name, allow_patterns=_WANTED, ignore_patterns="*/*", dry_run=True)
        if size := sum(file.file_size or 0 for file in planned if file.will_download):
            events.emit(events.Notice(f"Downloading {name} ({size / 1e9:.1f} GB), once. {OWN_MODEL}"))
        return Path(snapshot_download(name, allow_patterns=_WANTED, ignore_patterns="*/*"))
    except Exception as error:  # the hub client raises errors of several unrelated families
        if cached:  # it may be all that this model has
            return cached
        # A failed dry run gives the real reason as its cause.
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelError(
            f"Cannot download {name}: {cause}",
            f"Check the name and the network (HF_ENDPOINT selects a mirror). {OWN_MODEL}",
        ) from None


def _cached_snapshot(name: str) -> Path | None:
    """The folder in the hub's cache, if it has every shard. Looking takes no network."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json")
    if not isinstance(config, str):
        return None
    snapshot = Path(config).parent
    shards = [file.name for file in snapshot.glob("*.safetensors") if file.is_file()]
    totals = [int(total) for shard in shards for total in re.findall(r"-of-(\d+)\.safetensors$", shard)]
    return snapshot if len(shards) >= max(totals, default=1) else None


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
