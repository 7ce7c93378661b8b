"""Reading and shortening text."""

from pathlib import Path

from charset_normalizer import from_bytes

from casewright.errors import InputError

MEGABYTE = 1 << 20
# Among all known encodings, a few words of GBK are often taken for Korean or Cyrillic.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "gb18030", "cp1252"]


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = b"" if (too_large := path.stat().st_size > limit) else file.read(limit + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}.", "Give the path of a readable file."
        ) from None
    if too_large or len(data) > limit:
        raise InputError(
            f"{path} is over the limit of {limit // MEGABYTE} MB.", "Split it into smaller files."
        )
    return data


def decode(data: bytes, name: object) -> str:
    # Code is rich in symbols, which the default threshold takes for a wrong decoding.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=2)
    # Much UTF-8 is valid GBK too, and can score better as that. The reverse is rare.
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None:
        raise InputError(f"{name} is not text in a known encoding.", "Save it as UTF-8.")
    return str(match)


def clip(text: str, limit: int) -> str:
    """Keep the head and the tail, where tools put the cause and the summary."""
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]}\n[... {len(text) - limit:,} characters left out ...]\n{text[len(text) - limit + head :]}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
