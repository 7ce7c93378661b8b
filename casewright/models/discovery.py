"""Asking the server at LLM_BASE_URL, or else Ollama, which models it has."""

import os
from dataclasses import dataclass

import httpx

from casewright.errors import ModelError
from casewright.models.providers import endpoint
from casewright.models.transport import bounding_hooks, proxy_for
from casewright.redaction import Redactor
from casewright.settings import Settings

_SECONDS = 3
_NOT_FOR_CHAT = ("embed", "rerank", "whisper", "minilm", "bge-")


@dataclass(frozen=True)
class Server:
    url: str
    models: list[str]  # as `--model` takes them; Ollama's largest first


def find_server(settings: Settings) -> Server:
    """Only lists the models, so none is loaded. Raises a ModelError that says why there is no server."""
    url = endpoint(settings.model_copy(update={"model": "ollama:any"})) or ""
    # Each key goes to its own server only.
    if settings.base_url:
        key = settings.api_key.get_secret_value() if settings.api_key else None
    else:
        key = os.environ.get("OLLAMA_API_KEY")
    headers = {"Authorization": f"Bearer {key or 'none'}"}  # given none, Ollama's client takes OLLAMA_API_KEY
    shown = Redactor(url).hide(url)
    for listing in (_ollama_models, _openai_models) if settings.base_url else (_ollama_models,):
        try:
            names = listing(url, headers)
        except (ConnectionError, TimeoutError, httpx.TransportError):
            raise ModelError(f"No server answers at {shown}.") from None
        except Exception:  # it speaks another protocol, or refuses the key
            continue
        return Server(shown, [it for it in names if not any(word in it.lower() for word in _NOT_FOR_CHAT)])
    raise ModelError(f"The server at {shown} gave no list of models.", "Check the address and the key.")


def _ollama_models(url: str, headers: dict[str, str]) -> list[str]:
    import ollama

    with httpx.HTTPTransport(proxy=proxy_for(url)) as transport:
        client = ollama.Client(
            url.rstrip("/").removesuffix("/v1"),
            headers=headers,
            timeout=_SECONDS,
            follow_redirects=False,
            transport=transport,
            event_hooks=bounding_hooks(_SECONDS),
        )
        largest_first = sorted(client.list().models, key=lambda it: it.size or 0, reverse=True)
    # Ollama also lists models that it relays to its cloud, and code would leave the machine.
    return [f"ollama:{it.model}" for it in largest_first if it.model and not it.model.endswith("cloud")]


def _openai_models(url: str, headers: dict[str, str]) -> list[str]:
    transport = httpx.HTTPTransport(proxy=proxy_for(url))
    with httpx.Client(transport=transport, timeout=_SECONDS, event_hooks=bounding_hooks(_SECONDS)) as client:
        reply = client.get(f"{url.rstrip('/')}/models", headers=headers).raise_for_status()
    return [f"openai:{it['id']}" for it in reply.json()["data"]]
