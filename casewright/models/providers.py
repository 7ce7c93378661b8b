"""From a model's name and settings to a LangChain chat model."""

import os
import sys
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self
from urllib.parse import urlsplit

import httpx
import httpx2
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable
from pydantic import SecretStr

from casewright import events
from casewright.errors import InputError, installer
from casewright.models.dialect import Dialect
from casewright.models.download import DEFAULT_MODEL
from casewright.models.transport import bounding_hooks, proxy_for
from casewright.redaction import Redactor
from casewright.settings import Settings

_OPENAI_URL = "https://api.openai.com/v1"
_NO_KEY = "none"  # given no key at all, both clients take one from the environment


@dataclass(frozen=True)
class ModelName:
    provider: str
    name: str

    @classmethod
    def parse(cls, settings: Settings) -> Self:
        prefix, _, name = settings.model.strip().partition(":")
        provider = prefix.lower()
        if provider in ("none", "embedded"):
            return cls(provider, name or DEFAULT_MODEL)
        if provider in ("ollama", "openai") or (name and _is_langchain_provider(provider)):
            if not name:
                raise InputError(f"The model {settings.model!r} has no name.", f"Write {provider}:NAME.")
            return cls(provider, name)
        return cls("openai" if settings.base_url else "ollama", settings.model.strip())

    def __str__(self) -> str:
        return "none" if self.provider == "none" else f"{self.provider}:{self.name}"


def _is_langchain_provider(prefix: str) -> bool:
    from langchain.chat_models.base import _BUILTIN_PROVIDERS

    return prefix in _BUILTIN_PROVIDERS


def endpoint(settings: Settings) -> str | None:
    match ModelName.parse(settings).provider:
        case "ollama":
            return settings.base_url or os.environ.get("OLLAMA_HOST") or "http://127.0.0.1:11434"
        case "openai":
            return settings.base_url or (None if settings.api_key else _vendor_url()) or _OPENAI_URL
        case "embedded" | "none":
            return None
    return settings.base_url


def _vendor_url() -> str | None:
    return os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE")


def build_chat_model(settings: Settings, dialect: Dialect) -> Runnable[Any, Any]:
    model = ModelName.parse(settings)
    builders = {"embedded": _embedded, "ollama": _ollama, "openai": _openai}
    try:
        return builders.get(model.provider, _other)(model, settings, dialect)
    except InputError:
        raise
    except Exception as error:  # each provider has errors of its own
        raise InputError(f"Cannot set up {model}: {Redactor().hide(str(error))}") from None


def _embedded(model: ModelName, settings: Settings, dialect: Dialect) -> Runnable[Any, Any]:
    from casewright.models.embedded import ChatEmbedded

    _not_sent(model, settings.extra_body)
    sampling: dict[str, Any] = dialect.sampling
    return ChatEmbedded(
        model=model.name,
        max_tokens=dialect.reply_limit,
        timeout=settings.timeout,
        thinking=dialect.thinking,
        **sampling,
    )


def _ollama(model: ModelName, settings: Settings, dialect: Dialect) -> Runnable[Any, Any]:
    from langchain_ollama import ChatOllama

    url = endpoint(settings) or ""
    client: dict[str, Any] = {"timeout": settings.timeout}
    # OLLAMA_API_KEY belongs to OLLAMA_HOST, and LLM_API_KEY to LLM_BASE_URL.
    if settings.base_url and (settings.api_key or "OLLAMA_API_KEY" in os.environ):
        key = settings.api_key.get_secret_value() if settings.api_key else _NO_KEY
        client["headers"] = {"Authorization": f"Bearer {key}"}
    options = {
        "temperature": dialect.sampling.get("temperature"),
        "top_p": dialect.sampling.get("top_p"),
        "repeat_penalty": dialect.sampling.get("repetition_penalty"),
        # A long reply must not push the prompt out of the context.
        "num_ctx": settings.context_size + dialect.extra_tokens,
        "num_predict": dialect.reply_limit,
    }
    extra: dict[str, Any] = dict(settings.extra_body or {})
    options |= extra.pop("options", {})
    chat = ChatOllama(
        model=model.name,
        base_url=url.rstrip("/").removesuffix("/v1"),
        reasoning=extra.pop("think", dialect.thinking),
        keep_alive=extra.pop("keep_alive", None),
        client_kwargs=client,
        sync_client_kwargs={
            "transport": httpx.HTTPTransport(proxy=proxy_for(url)),
            "event_hooks": bounding_hooks(settings.timeout),
        },
        async_client_kwargs={"transport": httpx.AsyncBaseTransport()},  # unused; it must not look for proxies
    )
    _not_sent(model, extra)
    return chat.bind(options={name: value for name, value in options.items() if value is not None})


def _openai(model: ModelName, settings: Settings, dialect: Dialect) -> Runnable[Any, Any]:
    from langchain_openai import ChatOpenAI

    url = endpoint(settings) or ""
    official = url.rstrip("/") == _OPENAI_URL
    key: Any = settings.api_key
    if not key and url.rstrip("/") == (_vendor_url() or _OPENAI_URL).rstrip("/"):
        key = os.environ.get("OPENAI_API_KEY")
    if official and not key:
        raise InputError(f"{model} has neither a key nor a server.", "Set LLM_API_KEY, LLM_BASE_URL or both.")
    return ChatOpenAI(
        model=model.name,
        base_url=url,
        api_key=key or SecretStr(_NO_KEY),
        use_responses_api=False,
        **_openai_protocol(settings, dialect, url, official),
    )


def _openai_protocol(settings: Settings, dialect: Dialect, url: str | None, official: bool) -> dict[str, Any]:
    """Arguments for any chat model that is built on the OpenAI client."""
    # Compatible servers know max_tokens, and many ignore the newer max_completion_tokens.
    usual, other = "max_tokens", "max_completion_tokens"
    if official:
        usual, other = other, usual
    # As extra_body, since LangChain renames or drops its own arguments by the model's name.
    body: dict[str, Any] = {other if dialect.limit_is_renamed else usual: dialect.reply_limit}
    body |= dialect.sampling
    if dialect.needs_thinking_off:
        body["enable_thinking"] = False
    proxy = os.environ.get("OPENAI_PROXY") or (proxy_for(url) if url else None)
    return {
        "extra_body": body | (settings.extra_body or {}),
        "timeout": settings.timeout,
        "max_retries": 0,
        "openai_proxy": None,
        "http_socket_options": (),
        "http_client": httpx2.Client(
            # With no URL known here, httpx2 picks the proxy for the one that the provider finds.
            transport=httpx2.HTTPTransport(proxy=proxy) if url or proxy else None,
            event_hooks=bounding_hooks(settings.timeout),
            follow_redirects=True,
        ),
        "http_async_client": httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport()),  # unused
    }


def _other(model: ModelName, settings: Settings, dialect: Dialect) -> Runnable[Any, Any]:
    from langchain.chat_models import init_chat_model
    from langchain_openai.chat_models.base import BaseChatOpenAI

    chat_class = _chat_class(model)
    arguments: dict[str, Any]
    if issubclass(chat_class, BaseChatOpenAI):
        arguments = _openai_protocol(settings, dialect, settings.base_url, model.provider == "azure_openai")
    else:
        arguments = {"max_tokens": dialect.reply_limit, "timeout": settings.timeout, **dialect.sampling}
        arguments.pop("repetition_penalty", None)
        # An argument that a provider does not know would be sent to its server.
        if "max_retries" in chat_class.model_fields:
            # Google's client counts attempts, and takes 0 for its default.
            arguments["max_retries"] = 1 if model.provider == "google_genai" else 0
        arguments |= settings.extra_body or {}
    if settings.base_url:
        # Without our placeholder, the provider's own key would follow to this other server.
        arguments |= {"base_url": settings.base_url, "api_key": _NO_KEY}
        if model.provider == "azure_openai":
            arguments |= _azure_address(settings.base_url)
    if settings.api_key:
        arguments["api_key"] = settings.api_key.get_secret_value()
    chat_model: BaseChatModel = init_chat_model(model.name, model_provider=model.provider, **arguments)
    if isinstance(chat_model, BaseChatOpenAI) and chat_model.use_responses_api:
        # LangChain chose the Responses API for this model, and there the limit has a third name.
        body = dict(chat_model.extra_body or {})
        body.pop("max_tokens", None)
        body.pop("max_completion_tokens", None)
        chat_model.extra_body = {"max_output_tokens": dialect.reply_limit} | body
    return chat_model


def _chat_class(model: ModelName) -> type[BaseChatModel]:
    from langchain.chat_models.base import _BUILTIN_PROVIDERS

    module, name, _ = _BUILTIN_PROVIDERS[model.provider]
    try:
        chat_class: type[BaseChatModel] = getattr(import_module(module), name)
    except ModuleNotFoundError:
        package = module.partition(".")[0].replace("_", "-")
        raise InputError(f"{model} needs {package}.", f"Run {installer(sys.executable)} {package}") from None
    return chat_class


def _azure_address(url: str) -> dict[str, Any]:
    """What is not named here, even as None, Azure's client takes from the environment."""
    whole = "/openai" in urlsplit(url).path
    return {
        "base_url": url if whole else None,
        "azure_endpoint": None if whole else url,
        "azure_ad_token": None,
    }


def _not_sent(model: ModelName, fields: dict[str, Any] | None) -> None:
    if fields:
        events.emit(events.Notice(f"{model} has no use for {', '.join(fields)} in extra_body."))
