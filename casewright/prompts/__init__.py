"""Every prompt, as a file beside this one. A line `[system]`, `[human]` or `[ai]` starts a message."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.prompt_values import PromptValue
from langchain_core.prompts import ChatPromptTemplate

from casewright.code import as_code, reference_to
from casewright.redaction import Redactor
from casewright.text import clip

_SHOWN_CHARACTERS = 2_000


def text_of(name: str) -> str:
    return files(__name__).joinpath(f"{name}.txt").read_text("utf-8")


def _messages(name: str) -> list[tuple[str, str]]:
    parts = re.split(r"^\[(system|human|ai)\]\n", text_of(name), flags=re.MULTILINE)[1:]
    return [(role, body.rstrip("\n")) for role, body in zip(parts[::2], parts[1::2], strict=True)]


@cache
def template(name: str) -> ChatPromptTemplate:
    return ChatPromptTemplate(_messages(name))


def render(name: str, /, **values: object) -> PromptValue:
    return template(name).format_prompt(**values)


class CodeByReferencePrompt(ChatPromptTemplate):
    """Shows `{code}` under a reference that `write_file` accepts, so that no agent has to retype it."""

    def format_messages(self, **kwargs: Any) -> list[BaseMessage]:
        code = as_code(self._merge_partial_and_user_variables(**kwargs)["code"])
        shown = clip(Redactor(code).hide(code), _SHOWN_CHARACTERS)
        described = f'Its reference is "{reference_to(code)}", and its file name {code.filename or code.derived_filename}.'
        return super().format_messages(**kwargs | {"code": f"{shown}\n\n{described}"})

    async def aformat_messages(self, **kwargs: Any) -> list[BaseMessage]:
        return self.format_messages(**kwargs)


structured_chat_prompt = CodeByReferencePrompt.from_messages(_messages("structured_chat"))
