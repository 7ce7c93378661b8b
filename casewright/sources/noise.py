"""Telling a browser's own traffic from calls to an API."""

import re
from urllib.parse import urlsplit

from casewright.sources.kinds import Request, Response
from casewright.sources.messages import header, media_type

_ASSET_KINDS = {"image", "font", "stylesheet", "style", "script", "media", "audio", "video", "manifest"}
_ASSET_TYPE = re.compile(r"(image|font|audio|video)/|text/css|.*(javascript|ecmascript|font-|/wasm)")
_ASSET_PATH = re.compile(
    r"\.(m?js|css|(js|css)\.map|png|jpe?g|gif|svg|ico|webp|avif|woff2?|[ot]tf|eot|mp[34]|webm|wasm|webmanifest)$",
    re.IGNORECASE,
)
_ANALYTICS = re.compile(
    r"(^|\.)(google-analytics\.com|analytics\.google\.com|googletagmanager\.com|doubleclick\.net"
    r"|googlesyndication\.com|segment\.(io|com)|mixpanel\.com|amplitude\.com|hotjar\.(com|io)|clarity\.ms"
    r"|ingest(\.\w+)?\.sentry\.io|nr-data\.net|browser-intake-datadoghq\.(com|eu)|connect\.facebook\.net"
    r"|cloudflareinsights\.com|hm\.baidu\.com|cnzz\.com|umeng\.com|growingio\.com|mc\.yandex\.ru)$"
)


def noise(request: Request, response: Response | None, resource_type: str) -> str:
    """Why this is no API call, or nothing. `resource_type` is what Chrome calls it."""
    url = urlsplit(request.url)
    kinds = {resource_type.lower(), header(request, "sec-fetch-dest")}
    if url.scheme in ("ws", "wss") or "websocket" in (*kinds, header(request, "upgrade").lower()):
        return "a websocket"
    if url.scheme not in ("http", "https", ""):
        return f"a {url.scheme}: URL"
    if request.method == "CONNECT":
        return "a proxy tunnel"
    if "preflight" in kinds or (
        request.method == "OPTIONS" and header(request, "access-control-request-method")
    ):
        return "a preflight"
    if kinds & {"ping", "beacon", "cspviolationreport", "csp_report", "report"}:
        return "a beacon"
    if _ANALYTICS.search(url.hostname or ""):
        return "analytics"
    if response is None:
        return "no response"
    content_type = media_type(response.headers.get("content-type", ""))
    if request.method in ("GET", "HEAD"):
        # An API can well have /packages/chart.js, and answers it with JSON.
        named = _ASSET_PATH.search(url.path) and ("json" not in content_type or url.path.endswith(".map"))
        if named or kinds & _ASSET_KINDS or _ASSET_TYPE.match(content_type):
            return "a static asset"
    return ""
