import pytest

from casewright.errors import ModelError
from casewright.models import weights

SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Puts files of the model own/tiny in a hub cache. Downloading fails as it does with no network."""

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository, revision = tmp_path / "models--own--tiny", "a" * 40
    snapshot = repository / "snapshots" / revision
    snapshot.mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(revision)

    def put(*names):
        for name in ("config.json", *names):
            (snapshot / name).write_text("{}")
        return snapshot

    return put


@pytest.mark.parametrize("others", [[], ["tokenizer.json", "tokenizer_config.json"]])
def test_cached_weights_need_no_network(cached, others):
    snapshot = cached(*SHARDS, *others)
    assert weights._original("own/tiny").samefile(snapshot)


def test_half_a_download_is_not_taken_for_the_model(cached):
    cached(SHARDS[0], "tokenizer.json", "tokenizer_config.json")
    with pytest.raises(ModelError, match=r"Cannot download own/tiny: .*Check the name and the network"):
        weights._original("own/tiny")


def test_quantizing_that_never_ends_is_stopped_and_leaves_nothing(cached, monkeypatch):
    folder = str(cached(*SHARDS))
    monkeypatch.setattr(weights, "_QUANTIZE", "import time; time.sleep(600)")
    with pytest.raises(ModelError, match="LLM_TIMEOUT"):
        weights.quantized_weights(folder, timeout=0.1)
    assert not [path for path in weights.cache_folder(folder).parent.iterdir() if path.is_dir()]


@pytest.mark.parametrize(
    ("config", "precision"),
    [
        ('{"torch_dtype": "bfloat16"}', "BF16"),
        ('{"dtype": "bfloat16"}', "BF16"),
        ('{"torch_dtype": "float32"}', "Auto"),
        ("[]", "Auto"),
        ("{", "Auto"),
    ],
)
def test_weights_are_read_in_16_bits_only_if_that_loses_nothing(tmp_path, config, precision):
    (tmp_path / "config.json").write_text(config)
    assert weights._precision(tmp_path) == precision
