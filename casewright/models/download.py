"""Downloading the embedded model from the Hugging Face hub, while other work goes on."""

import json
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from casewright import events
from casewright.errors import InputError, ModelError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
OWN_MODEL = "To use your own model, pass --model ollama:NAME, or --model openai:NAME with LLM_BASE_URL."
_CHILD = Path(__file__).with_name("download_child.py")
_POLL_SECONDS = 0.25


class Download:
    """Begins when it is entered, and is stopped when it is left. A folder or a cached model takes no network.

    A child process does the work, so that the hub client's bars and logs stay off the screen and Ctrl-C
    takes effect at once.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._child: subprocess.Popen[str] | None = None
        self._found: Path | None = Path(name).expanduser()
        if self._found.is_dir():
            self.is_needed = False
            return
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
            raise InputError(
                f"{name} is neither a folder nor a hub id.", f"Give one such as embedded:{DEFAULT_MODEL}."
            )
        self._found = _cached_snapshot(name)
        self.is_needed = not (self._found and _has_tokenizer(self._found))

    def __enter__(self) -> Self:
        if self.is_needed:
            self._bytes_before = _bytes_in_cache(self.name)
            self._child = subprocess.Popen(
                [sys.executable, "-P", str(_CHILD), self.name],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="utf-8",
            )
        return self

    def __exit__(self, *error: object) -> None:
        if self._child:
            with self._child:
                self._child.terminate()  # which lets it delete its unfinished file
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(5)
                self._child.kill()

    @property
    def has_failed(self) -> bool:
        return bool(self._child and self._child.poll() and not self._found)

    def wait(self) -> Path:
        """Shows the progress, and gives the folder of the weights."""
        cause = "the download was killed"
        for line in self._child.stdout if self._child and self._child.stdout else ():
            match json.loads(line):
                case {"bytes": size} if size:
                    self._show_progress(size)
                case {"folder": folder}:
                    return Path(folder)
                case {"error": error}:
                    cause = error
        if self._found:  # even without a tokenizer.json, which not every model has
            return self._found
        raise ModelError(
            f"Cannot download {self.name}: {cause.rstrip('.')}.",
            f"Check the name and the network (HF_ENDPOINT selects a mirror). {OWN_MODEL}",
        )

    def _show_progress(self, size: int) -> None:
        events.emit(events.Notice(f"Downloading {self.name} ({size / 1e9:.1f} GB), once. {OWN_MODEL}"))
        label, total = "Megabytes downloaded", size // 1_000_000
        fifths_said = 0
        while self._child and self._child.poll() is None:
            done = min(_bytes_in_cache(self.name) - self._bytes_before, size)
            events.emit(events.Progress(label, done // 1_000_000, total))
            if (fifths := 5 * done // size) > fifths_said:  # a log has no bar
                events.emit(events.Step(f"Downloaded {100 * done // size}%"))
                fifths_said = fifths
            time.sleep(_POLL_SECONDS)
        events.emit(events.Progress(label, total, total))


def _has_tokenizer(snapshot: Path) -> bool:
    return (snapshot / "tokenizer.json").is_file() and (snapshot / "tokenizer_config.json").is_file()


def _bytes_in_cache(name: str) -> int:
    """Unfinished files count."""
    from huggingface_hub.constants import HF_HUB_CACHE

    size = 0
    for file in Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}").glob("blobs/*"):
        with suppress(OSError):  # it has just been renamed
            size += file.stat().st_size
    return size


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
