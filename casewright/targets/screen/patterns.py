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
    # Thousands may be parted by a space of any width or an apostrophe: 30 000, 30'000.
    gap = r"[\x20\xa0\u2000-\u200a\u202f\x27’ʼ]"
    if re.match(r"\d{3}(?!\d)", text):
        before += rf"(?<!\d(?<!\d{{4}}){gap})"
    if re.search(r"(?<!\d)\d{1,3}$", text):
        after += rf"(?!{gap}\d{{3}}(?!\d))"
    return re.compile(before + spelling(text) + after, re.IGNORECASE)


def exactly(text: str) -> re.Pattern[str]:
    """The text and nothing else, in any case."""
    return re.compile(rf"^\s*{spelling(text)}[.。]?\s*$", re.IGNORECASE)


def without_numbers(text: str) -> str:
    return re.sub(r"\d+(?:[.,]\d+)*", "#", text)


def like(shape: str) -> re.Pattern[str]:
    """The text with any number in the place of each #, and any words in that of each …"""
    number = r"\s*(?:#|-?\d+(?:[.,]\d+)*)\s*"
    gaps = {"#": number, "…": r"\s*\S.*"}
    pieces = [gaps.get(piece) or spelling(piece) for piece in re.split("([#…])", shape)]
    return re.compile(rf"^\s*{''.join(pieces)}\s*$")


def pattern_for(value: str, text: str) -> str:
    """A pattern whose group is the value, and would be any other value of its form in its place."""
    before, _, after = text.partition(value)
    pieces = re.findall(r"[A-Za-z\d]*\d[A-Za-z\d]*|.", value, re.DOTALL)
    form = "".join(r"[A-Za-z\d]+" if re.search(r"\d", it) else re.escape(it) for it in pieces)
    if re.fullmatch(r"[\d.,]+", value):
        form = r"\d+(?:[.,]\d+|[ \xa0\u2009\u202f'’]\d{3}(?!\d))*"
    elif not re.search(r"\d", value):
        form = ".+?"
    label = re.sub(r"\d+", r"\\d+", re.escape(before.rpartition("\n")[2]))
    end = re.escape(after[:1]) if after[:1].strip() else r"\s" if after[:1] == " " else "$"
    choices = [f"(?m)^{label}({form})", f"(?m)^{label}({form}){end}", f"(?m)^{label}({form})$", f"({form})"]
    return next((it for it in choices if set(re.findall(it, text)) == {value}), "")


def found_in(text: str, pattern: str) -> str:
    """The one piece of the text that fits the pattern's group."""
    found = set(re.findall(pattern, text))
    assert len(found) == 1, f"{len(found)} values to note in {text!r}"
    return str(found.pop())
