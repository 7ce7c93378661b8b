"""Opening text, zip and XML files within limits."""

import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from casewright.errors import InputError
from casewright.text import MEGABYTE, decode, read_bytes

MAX_FILE_BYTES = 50 * MEGABYTE
MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_DEPTH = 100
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_FENCE = re.compile(r"(?i)(`{3,}|~{3,}) ?(?:markdown|md|text|txt|csv|tsv|gherkin|feature)?")
_PASTED = re.compile("[\\u200b\\ufeff\\0]|\\x1b\\[[0-9;]{0,20}m")  # invisible marks, and a terminal's colours


def load(path: Path) -> bytes:
    data = read_bytes(path, MAX_FILE_BYTES)
    if not data.strip():
        raise InputError(f"{path} is empty.", "Give a file that holds test cases.")
    return data


def load_text(path: Path) -> str:
    data = load(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is not text.", "If it is a workbook, name it .xlsx or .xls.")
    text = _PASTED.sub("", decode(data, path)).replace("\xa0", " ")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unfenced(text: str) -> str:
    """Without a fence round the whole file, as a chat gives it. Lines keep their numbers."""
    source = text.split("\n")
    filled = [at for at, line in enumerate(source) if line.strip()]
    fence = _FENCE.fullmatch(source[filled[0]].strip()) if len(filled) > 2 else None
    if not fence or source[filled[-1]].strip() != fence[1]:
        return text
    inner = [source[at] for at in filled[1:-1]]
    if inner[0].startswith(("#", "|", "---")) or not any(line.startswith(fence[1]) for line in inner):
        source[filled[0]] = source[filled[-1]] = ""
    return "\n".join(source)


def damaged(path: Path, error: object) -> InputError:
    return InputError(
        f"{path} is damaged, encrypted or not a {path.suffix} file ({error}).",
        "Save it again, with no password, from the program that made it.",
    )


def open_zip(path: Path, data: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path} unpacks to over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB.",
                "Split it into smaller files.",
            )
        # The sizes are only claims. A member that is larger fails its checksum here.
        if member := archive.testzip():
            raise damaged(path, f"{member} fails its checksum")
    except InputError:
        raise
    except ZIP_ERRORS as error:
        raise damaged(path, error) from None
    return archive


def parse_xml(text: str, path: Path) -> Element:
    """The tree, with namespaces dropped from its tags."""

    class Builder(TreeBuilder):
        def doctype(self, *_: object) -> NoReturn:
            raise InputError(
                f"{path} has a DOCTYPE, which can declare XML entities.",
                "Remove it, or export the file again.",
            )

    # Entities expand even while a refusal from the builder is pending, so they must never reach it.
    if "<!ENTITY" in text and "<!DOCTYPE" in text.partition("<![CDATA[")[0]:
        Builder().doctype()
    parser = XMLParser(target=Builder())
    try:
        parser.feed(text.lstrip())
        root: Element = parser.close()
    except ParseError as error:
        raise InputError(f"{path} is not well-formed XML: {error}.", "Export it again.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def check_depth(depth: int, path: Path) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"{path} is nested over {MAX_DEPTH} levels deep.", "Flatten it.")
