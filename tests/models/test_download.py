import time
from pathlib import Path

import pytest

from casewright import events
from casewright.errors import InputError, ModelError
from casewright.models.download import Download

# For the child process. It is as noisy as the real client, and its weights arrive when the file `go` appears.
HUB = """
import os, sys, time
from pathlib import Path
from types import SimpleNamespace

def snapshot_download(name, **filters):
    print("Fetching 2 files: 50%", file=sys.stderr)
    return [SimpleNamespace(filename=it, file_size=5_000_000, will_download=True) for it in os.environ["FILES"].split()]

def hf_hub_download(name, filename):
    part = Path("hub/models--own--tiny/blobs", filename + ".incomplete")
    part.parent.mkdir(parents=True, exist_ok=True)
    try:
        part.write_bytes(bytes(4_000_000))
        while filename.endswith(".safetensors") and not Path("go").exists():
            time.sleep(0.01)
    finally:
        part.unlink()
    return f"snapshot/{filename}"
"""


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    Path("client").mkdir()
    Path("client/huggingface_hub.py").write_text(HUB)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "client"))
    monkeypatch.setenv("FILES", "model.safetensors config.json")


def test_only_our_own_progress_is_shown(capfd):
    seen = []

    def display(event):
        seen.append(event)
        if event == events.Step("Downloaded 40%"):
            Path("go").touch()

    with events.displayed_by(display), Download("own/tiny") as download:
        assert download.wait() == Path("snapshot")
    assert seen[0].text.startswith("Downloading own/tiny")
    assert events.Progress("Megabytes downloaded", 4, 10) in seen
    assert seen[-1] == events.Progress("Megabytes downloaded", 10, 10)
    assert capfd.readouterr() == ("", "")


def test_leaving_stops_the_download_and_removes_the_unfinished_file():
    part = Path("hub/models--own--tiny/blobs/model.safetensors.incomplete")
    with Download("own/tiny") as download:
        while not (part.exists() or download.has_failed):
            time.sleep(0.01)
        assert part.exists()
    assert not part.exists()


def test_a_repository_without_safetensors_is_not_downloaded(monkeypatch):
    monkeypatch.setenv("FILES", "config.json")
    with Download("own/tiny") as download, pytest.raises(ModelError, match="use Ollama"):
        download.wait()


def test_a_name_that_is_no_hub_id_is_refused():
    with pytest.raises(InputError, match="neither a folder nor a hub id"):
        Download("tiny")
