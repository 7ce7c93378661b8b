"""The process that `download.py` starts. It prints JSON lines: the bytes to fetch, then a folder or an error."""

import json
import signal
import sys
from pathlib import Path

_WANTED = ["*.json", "*.safetensors", "*.jinja", "tokenizer.model"]


def _say(**message: object) -> None:
    print(json.dumps(message), flush=True)


def _download(name: str) -> None:
    from huggingface_hub import hf_hub_download, snapshot_download

    planned = snapshot_download(name, allow_patterns=_WANTED, ignore_patterns="*/*", dry_run=True)
    if not any(file.filename.endswith(".safetensors") for file in planned):
        raise ValueError("it has no .safetensors file. For GGUF weights, use Ollama")
    _say(bytes=sum(file.file_size or 0 for file in planned if file.will_download))
    # In this thread, which a signal can stop. The weights come last, so a folder that has them is whole.
    for file in sorted(planned, key=lambda file: file.filename.endswith(".safetensors")):
        path = hf_hub_download(name, file.filename)
    _say(folder=str(Path(path).parent))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets Ctrl-C too, and passes it on just once
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _download(sys.argv[1])
    except Exception as error:  # the hub client raises errors of several unrelated families
        # A failed dry run gives the real reason as its cause.
        _say(error=str(error.__cause__ or error).strip().partition("\n")[0][:500])
        sys.exit(1)
