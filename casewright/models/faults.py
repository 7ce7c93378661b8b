"""What a failed call means, whichever client library raised it."""

import re
import ssl
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

import httpx
import httpx2
from langchain_core import exceptions as standard

from casewright.errors import ModelError
from casewright.models.transport import MAX_REPLY_BYTES, ReplyTooLarge
from casewright.redaction import Redactor
from casewright.text import clip

_LONGEST_COMPLAINT = 20_000
# No status tells this: OpenAI sends 429, Anthropic and Alibaba 400, DeepSeek 402, and gateways 403.
_NO_CREDIT = re.compile(
    r"insufficient[_ ](\w+[_ ])?(quota|balance|credit|funds)|exceeded_current_quota|billing_hard_limit"
    r"|credit balance|balance is insufficient|arrearage|余额不足|欠费",
    re.IGNORECASE,
)
_PAST_THE_CONTEXT = re.compile(r"context[_ ](length|size|window)|prompt is too long", re.IGNORECASE)


class Kind(Enum):
    TIMEOUT = auto()
    TOO_LARGE = auto()
    QUOTA = auto()
    KEY = auto()
    NOT_FOUND = auto()
    CONTEXT = auto()
    RATE = auto()
    REJECTED = auto()
    SERVER = auto()
    CERTIFICATE = auto()
    CONNECTION = auto()
    OTHER = auto()


# The first match counts. LangChain's providers raise its standard types; Ollama's client raises those of httpx.
_BY_TYPE: dict[Kind, tuple[type[BaseException], ...]] = {
    Kind.TOO_LARGE: (ReplyTooLarge,),
    Kind.TIMEOUT: (TimeoutError, standard.ModelTimeoutError, httpx.TimeoutException, httpx2.TimeoutException),
    Kind.CERTIFICATE: (ssl.SSLCertVerificationError,),
    Kind.CONTEXT: (standard.ContextOverflowError,),
    Kind.KEY: (standard.ModelAuthenticationError, standard.ModelPermissionDeniedError),
    Kind.NOT_FOUND: (standard.ModelNotFoundError,),
    Kind.RATE: (standard.ModelRateLimitError,),
    Kind.REJECTED: (standard.ModelInvalidRequestError,),
    Kind.SERVER: (standard.ModelAPIError, standard.IncompleteStreamError),
    Kind.CONNECTION: (
        ConnectionError,
        standard.ModelConnectionError,
        httpx.TransportError,
        httpx2.TransportError,
    ),
}
_BY_STATUS = {
    400: Kind.REJECTED,
    401: Kind.KEY,
    402: Kind.QUOTA,
    403: Kind.KEY,
    404: Kind.NOT_FOUND,
    408: Kind.SERVER,
    413: Kind.CONTEXT,
    422: Kind.REJECTED,
    429: Kind.RATE,
    501: Kind.REJECTED,
}
_CHECK_THE_SERVER = (
    "Check that its server is running and that LLM_BASE_URL is right; casewright doctor helps."
)
_REMEDIES = {
    Kind.QUOTA: "The account's quota or credit is used up: add to it, or choose another model.",
    Kind.KEY: "Set LLM_API_KEY in the same place as LLM_BASE_URL.",
    Kind.NOT_FOUND: "Check the name (with Ollama: ollama pull NAME), and whether LLM_BASE_URL should end in /v1.",
    Kind.CONTEXT: "Set LLM_CONTEXT_SIZE to no more than the model's context.",
    Kind.RATE: "Try later, raise LLM_RETRIES or lower LLM_CONCURRENCY.",
    Kind.REJECTED: "Change the setting that it names. LLM_EXTRA_BODY adds fields to the request.",
    Kind.CERTIFICATE: "Set SSL_CERT_FILE to the certificate of the authority that signed the server's.",
}


@dataclass(frozen=True)
class Fault:
    kind: Kind
    complaint: str
    parameter: str | None = None
    retry_after: float | None = None

    @classmethod
    def of(cls, error: BaseException) -> Self:
        chain = _with_causes(error)
        complaint = _complaint(chain)
        return cls(_kind(chain, complaint), complaint, getattr(error, "param", None), _retry_after(error))

    @property
    def may_pass(self) -> bool:
        return self.kind in (Kind.RATE, Kind.SERVER, Kind.CONNECTION)

    def explain(self, model: str, timeout: float, proxied: bool) -> ModelError:
        if self.kind is Kind.TIMEOUT:
            return ModelError(f"{model} took over {timeout:g} s.", "Raise LLM_TIMEOUT.")
        if self.kind is Kind.TOO_LARGE:
            return ModelError(
                f"{model} sent over {MAX_REPLY_BYTES // 10**6} MB in one reply.", _CHECK_THE_SERVER
            )
        remedy = _REMEDIES.get(self.kind, _CHECK_THE_SERVER)
        if proxied and self.kind not in _REMEDIES:
            remedy += " The request went through a proxy; NO_PROXY exempts a host from it."
        cause = clip(Redactor().hide(self.complaint), 400).rstrip(".")
        return ModelError(f"{model} failed: {cause}.", remedy)


def _with_causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while True:
        last = chain[-1]
        # httpcore raises its errors again "from None", which leaves the socket's error as the context only.
        cause = last.__cause__ or (last.__context__ if last.__suppress_context__ else None)
        if cause is None or cause in chain:
            return chain
        chain.append(cause)


def _kind(chain: list[BaseException], complaint: str) -> Kind:
    status = _status(chain[0])
    if _NO_CREDIT.search(complaint):
        return Kind.QUOTA
    if status == 400 and _PAST_THE_CONTEXT.search(complaint):
        return Kind.CONTEXT
    if status in _BY_STATUS and not isinstance(chain[0], standard.ContextOverflowError):
        return _BY_STATUS[status]
    for kind, types in _BY_TYPE.items():
        if any(isinstance(error, types) for error in chain):
            return kind
    return Kind.SERVER if status >= 500 else Kind.OTHER


def _status(error: BaseException) -> int:
    response = getattr(error, "response", None)
    if isinstance(response, dict):  # botocore
        return int(response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))
    return getattr(error, "status_code", None) or getattr(response, "status_code", None) or 0


def _complaint(chain: list[BaseException]) -> str:
    error = chain[0]
    text = str(error) or type(error).__name__
    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response) and response.is_success:
        # A web page, or a gateway's error sent as a success: the parser's own words would not help.
        text = f"its reply is no chat completion: {response.text}"
    # The OpenAI client may give only the status, or "Connection error", with the rest in `body` or the cause.
    detail = str(chain[-1] if isinstance(chain[-1], OSError) else getattr(error, "body", None) or "")
    return clip(text if detail in text else f"{text.rstrip('.')} - {detail}", _LONGEST_COMPLAINT)


def _retry_after(error: BaseException) -> float | None:
    headers = getattr(getattr(error, "response", None), "headers", {})
    asked = str(headers.get("retry-after", ""))
    return float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else None
