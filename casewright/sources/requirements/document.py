"""The text of a Markdown, text, Word or PDF file."""

import io
from dataclasses import dataclass
from pathlib import Path

from casewright.errors import InputError, needing_extra
from casewright.text import MEGABYTE, decode, read_bytes

MAX_FILE_BYTES = 50 * MEGABYTE
MAX_CHARACTERS = 500_000
_TEXTS = (".md", ".markdown", ".txt", ".rst")
_CONVERTED = (".docx", ".pdf")
_TO_BE_CONVERTED = (".doc", ".wps", ".odt", ".rtf", ".pages")


@dataclass(frozen=True)
class Document:
    name: str
    text: str

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise InputError(
                f"{self.name} holds no text.", "If it is a scan, have its text recognised first."
            )
        if len(self.text) > MAX_CHARACTERS:
            raise InputError(
                f"{self.name} is over the limit of {MAX_CHARACTERS:,} characters.", "Split it by chapter."
            )


def is_document(source: object) -> bool:
    return Path(str(source)).suffix.lower() in (*_TEXTS, *_CONVERTED, *_TO_BE_CONVERTED)


def read_document(path: Path) -> Document:
    suffix = path.suffix.lower()
    if suffix not in (*_TEXTS, *_CONVERTED):
        raise InputError(
            f"{path} is in no known format for requirements.", "Save it as .md, .txt, .docx or .pdf."
        )
    data = read_bytes(path, MAX_FILE_BYTES)
    text = _converted(data, path) if suffix in _CONVERTED else decode(data, path)
    return Document(path.name, "\n".join(text.splitlines()))


def _converted(data: bytes, path: Path) -> str:
    with needing_extra("documents"):
        from markitdown import StreamInfo
        from markitdown.converters import DocxConverter, PdfConverter

    converter = PdfConverter if path.suffix.lower() == ".pdf" else DocxConverter
    try:
        return converter().convert(io.BytesIO(data), StreamInfo()).markdown
    except Exception as error:  # each parser below it has errors of its own
        raise InputError(
            f"{path} cannot be read: {str(error).rstrip('.')[:200] or type(error).__name__}.",
            "Save it again with no password, or as Markdown.",
        ) from None
