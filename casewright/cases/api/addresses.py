"""Where an address in a case leads."""

import re
from urllib.parse import unquote, urlsplit

from casewright.prose import NotUnderstood
from casewright.targets.api.catalog import Catalog, Known
from casewright.targets.api.server import Server


def located(url: str, server: Server, catalog: Catalog, remarks: list[str]) -> tuple[str, list[Known]]:
    """A path under the base URL with the requests that are known there, or the URL of an allowed host."""
    try:
        address = urlsplit(url)
    except ValueError:
        raise NotUnderstood(f'the address "{url}". Write only its path') from None
    if address.netloc and not server.is_base_host(url):
        if server.allows(url):
            return url, []
        remarks.append(f"goes to the base URL, not to {address.netloc.rpartition('@')[2]}")
    path, prefix = server.relative(address.path), catalog.prefix
    if not f"{path}/".startswith(f"{prefix}/") and catalog.at(prefix + path):
        path = prefix + path
    return path, catalog.at(path)


def segments(path: str) -> list[str]:
    return [unquote(it) for it in path.split("/") if it]


def is_placeholder(segment: str) -> bool:
    """Chinese may describe a value as well as be one."""
    return bool(re.search(r"[{<\[]|^[:$]|[^\x00-\x7f]|^(?:[NX]|(?:\w+_)?(?:ID|id)|[xX]{2,})$", segment))


def fits(stated: str, path: str) -> bool:
    """Whether the path is the stated one, with values for its placeholders."""
    wanted, given = segments(stated), segments(path)
    return len(wanted) == len(given) and all(
        is_placeholder(own) or own == other for own, other in zip(wanted, given, strict=True)
    )
