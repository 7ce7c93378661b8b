"""Test code on its way to a file: taken out of a reply, named, and passed around by reference."""

import ast
import hashlib
import re
import threading
import warnings
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any, Self

from markdown_it import MarkdownIt

from casewright.blocks import joined
from casewright.errors import InputError
from casewright.finish_reasons import Finish, finish_of
from casewright.results import Report
from casewright.text import MEGABYTE

MAX_CODE_BYTES = 10 * MEGABYTE
_STATEMENT = re.compile(r"^(def \w+|async def |class \w+[(:]|import \w[\w.]*\s*$|from [\w.]+ import )", re.M)
_REFERENCE = re.compile(r"\s*<?(code:[0-9a-f]{10})>?\s*")
_THINKING_ENDS = re.compile(r"</think(?:ing)?>\s*(?:$|```)", re.M)
_PYTHON_TAGS = {"python", "python3", "py", "pytest"}
_UNFINISHED = {
    Finish.CONTEXT_LIMIT: (
        "The reply that holds the code filled its model's context.",
        "Shorten the prompt.",
    ),
    Finish.FILTERED: ("The reply that holds the code was filtered or refused.", "Reword the prompt."),
    Finish.INTERRUPTED: ("The server broke off the reply that holds the code.", "Ask its model again."),
}


class Code(str):
    """Source text that also knows its file name, who wrote it and what making it found."""

    filename: str | None = None
    offline = False
    env: Mapping[str, str] = {}
    report: Report | None = None
    warnings: Sequence[str] = ()  # about what was left out of the reply that held it
    replaces: bytes | None = None  # the file that it is an update of, which may hold the user's edits
    timeout: float = 0  # what it is known to need, should the user have set none

    @classmethod
    def generated(
        cls,
        text: str,
        filename: str | None,
        *,
        offline: bool,
        env: Mapping[str, str] | None = None,
        report: Report | None = None,
    ) -> Self:
        code = cls(text)
        code.filename, code.offline, code.env, code.report = filename, offline, env or {}, report
        return code

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.encode("utf-8", "surrogatepass")).hexdigest()[:10]

    @property
    def derived_filename(self) -> str:
        first_test = re.search(r"def test_?([A-Za-z0-9_]{0,30})", self)
        topic = first_test[1].strip("_").lower() if first_test else ""
        return f"test_{topic or 'case'}_{self.digest}.py"


def parse(source: str) -> ast.Module | None:
    """The syntax tree, or None if `source` is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def without_thinking(reply: str) -> str:
    # Some chat templates open the block themselves, so only its end may be in the reply.
    return re.split(r"<think(?:ing)?>", re.split(r"</think(?:ing)?>", reply)[-1])[0]


def as_code(value: Any) -> Code:
    """Accept source text, a chat message, or a reply with prose and fences around the source."""
    if isinstance(value, Code):
        return value
    if (finish := finish_of(value)) is Finish.TOKEN_LIMIT:
        raise _cut_off()
    if finish is not Finish.WHOLE:  # what arrived may parse, and still lack the test that would fail
        raise InputError(*_UNFINISHED[finish])
    text = value if isinstance(value, str) else getattr(value, "text", None)
    if not isinstance(text, str):
        raise InputError(
            f"The code is of type {type(value).__name__}.", "Pass Python source as a string or a message."
        )
    if len(text) > MAX_CODE_BYTES:
        raise InputError(f"The code is over the limit of {MAX_CODE_BYTES // MEGABYTE} MB.", "Split it up.")
    source, left_out = text, list[str]()
    if parse(text) is None:
        source, left_out = joined([(block, parse(block)) for block in _blocks_in_reply(text)])
    if not source.strip("\ufeff \t\r\n"):
        raise InputError("The code is empty.", "Pass the source of a pytest file.")
    if parse(source) is None and not re.search(
        r"\b(?:def|class|import|assert)\s+\w+\s*(?:[(:.=<>!\[]|$|import|as )|\btest_\w", source, re.M
    ):
        raise InputError("The text holds no Python code.", "Pass the source of a pytest file.")
    code = Code(source)
    code.warnings = left_out
    return code


def _blocks_in_reply(text: str) -> list[str]:
    opening = re.search(r"```|~~~|</?think(?:ing)?>", text)
    if not opening or _STATEMENT.search(text, 0, opening.start()):
        return [text]  # broken source, with at most a fence inside one of its strings
    reply = text.removeprefix("\ufeff")
    # Only the first block is thinking: later tags belong to the code, which may be testing a chat model.
    if "think" in opening[0] or (not re.search(r"<think(ing)?>", reply) and _THINKING_ENDS.search(reply)):
        reply = "".join(re.split(r"</think(?:ing)?>", reply, maxsplit=1)[1:]) or without_thinking(reply)
    # Markdown wants a fence at the start of a line, but models also open one after a colon.
    reply = re.sub(r"(?im)(?<=[:：]) ?(?=```(?:python|py)\s*$)", "\n", reply, count=1)
    fences = [token for token in MarkdownIt().parse(reply) if token.type == "fence"]
    blocks = []
    for fence in fences:
        tag = re.split(r"[\s:]", fence.info.strip().lower())[0]
        if tag in _PYTHON_TAGS or (not tag and (len(fences) == 1 or _STATEMENT.search(fence.content))):
            start, end = fence.map or (0, 0)
            if end - start - 1 <= len(fence.content.removesuffix("\n").split("\n")) and fence.content:
                raise _cut_off()  # no closing line
            blocks.append(fence.content)
    if fences and not blocks:
        raise InputError("The reply has no Python code block.", "Pass the source of a pytest file.")
    return list(dict.fromkeys(blocks)) or [reply.lstrip("\r\n")]


def _cut_off() -> InputError:
    return InputError("The reply that holds the code was cut off.", "Raise the reply limit of its model.")


# A prompt shows a reference and the tool looks it up, even in an agent that is not ours.
_REMEMBERED = 256
_by_reference: OrderedDict[str, Code] = OrderedDict()
_lock = threading.Lock()


def reference_to(code: Code) -> str:
    reference = f"code:{code.digest}"
    with _lock:
        _by_reference[reference] = code
        _by_reference.move_to_end(reference)
        if len(_by_reference) > _REMEMBERED:
            _by_reference.popitem(last=False)
    return reference


def dereference(text: str) -> str:
    """The code that `text` refers to, or `text` itself if it is no reference."""
    if not (match := _REFERENCE.fullmatch(text)):
        return text
    if (code := _by_reference.get(match[1])) is None:
        raise InputError(f"No code is known as {match[1]}.", "Use the reference that the prompt gave.")
    return code
