"""How a stated text is looked for on a screen. The source of these functions is copied into tests."""

import re


def spelling(text: str) -> str:
    """A pattern for the text in any spacing and style of quotes."""
    # Playwright pastes the pattern into a selector, where a bare quote, slash or >> would be syntax.
    escaped = re.sub("[/>`]", r"\\\g<0>", r"\s*".join(map(re.escape, text.split())))
    return re.sub("['\"“”‘’]", lambda _: r"[\x22\x27“”‘’]", escaped)


def phrase(text: str, at_start: bool = False) -> re.Pattern[str]:
    """The text as whole words: not inside a longer number, and not behind a negation."""
    denials = [r"not\s", r"n[\x27’]t\s", r"never\s", r"\bno\s", r"no\slonger\s", r"\bnon-", r"failed\sto\s"]
    denials += [rf"n[o\x27’]t\s{word}\s" for word in ("be", "been", "yet")]
    denials += ["[不未没非无]", "[不未没][有能是再被]", "无法"]
    before, after = r"^\W*" if at_start else "".join(f"(?<!{it})" for it in denials), ""
    if re.match(r"[A-Za-z0-9]", text):
        before += r"(?<![a-z\d])"
    if re.search(r"[A-Za-z0-9]$", text):
        after += r"(?![a-z\d])"
    if text[:1].isdigit():
        before += r"(?<!\d[.,:])(?<![-−])"
    if text[-1:].isdigit():
        after += r"(?![.,:-]\d|[万亿])"
    return re.compile(before + spelling(text) + after, re.IGNORECASE)


def exactly(text: str) -> re.Pattern[str]:
    """The text and nothing else, in any case."""
    return re.compile(rf"^\s*{spelling(text)}[.。]?\s*$", re.IGNORECASE)
