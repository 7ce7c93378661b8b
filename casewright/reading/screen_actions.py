"""Asking a model what to do next on a screen, for a step that the phrasebook does not settle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from langchain_core.messages import AIMessage
from langchain_core.prompt_values import PromptValue

from casewright.models.budget import estimate_tokens
from casewright.models.model import Model
from casewright.models.replies import ask_until_usable, json_reply
from casewright.prompts import render

T = TypeVar("T")
MAX_ACTIONS = 20
MAX_REPEATS = 10_000
_VERBS = {
    "click": "also opens a menu or a dropdown that a script draws, and picks one of its options",
    "double_click": "",
    "right_click": "",
    "hover": "",
    "type": 'replaces all the text of a field or a rich-text field with "value", repeated "times" times; "" clears it',
    "select": 'chooses the option "value" of a combobox whose options are listed under it',
    "check": "",
    "uncheck": "",
    "press": '"value" is a key, such as Enter, Escape, ArrowDown or Control+b; without an element it goes to the focus',
    "drag": '"value" is the reference of the element to drop it on',
    "upload": '"value" is the file; the element is the button that asks for it',
    "scroll": "brings the element into view",
    "scroll_to_text": '"value" is the text; no element',
    "visit": '"value" is an address that the step states, or "" for the home page; no element',
    "back": "",
    "reload": "",
    "close_tab": "",
    "wait": "for content that is still on its way",
    "pause": '"value" is the number of seconds, where the step states a time to wait',
    "accept_dialog": 'accepts the browser\'s own dialog that the last action opened, by doing that action again; "value" goes into its prompt',
    "dismiss_dialog": "leaves that dialog dismissed",
    "log_in": 'finds, fills in and sends the login form as the user "value", with a password that the case does not state; "(guest)" goes on as nobody',
    "note": '"value" is the exact piece of the element\'s text that the step wants kept; it is then {noted_1}, {noted_2}...',
    "look": "for words that only observe, or that are already fulfilled",
    "expect": 'for words that state a result; they are checked separately at this point, so give only "words"',
}
_OF_ANY_SCREEN = ("log_in", "note", "look", "expect")


@dataclass(frozen=True)
class Action:
    words: str  # the piece of the step that asks for it
    do: str
    element: str = ""
    value: str = ""
    times: int = 1
    accept: bool = False  # a dialog of the browser's own, should it open one


@dataclass(frozen=True)
class Plan:
    actions: list[Action]
    done: bool  # whether the step is complete after them
    unclear: str


@dataclass(frozen=True)
class Question:
    case: str
    step: str
    history: Sequence[str]
    verbs: frozenset[str]  # those of the driver

    def room(self, model: Model) -> int:
        """The tokens that are left for the screen, with some kept for corrections."""
        used = sum(estimate_tokens(it.text) for it in self._prompt("").to_messages())
        return min(model.prompt_room - used - 500, 12_000)

    def ask(self, model: Model, screen: str, vet: Callable[[Plan], T]) -> T:
        """What `vet` rejects goes back to the model."""
        schema = _schema(list(self._offered))

        def read(reply: AIMessage) -> T:
            answer = json_reply(reply, schema)
            actions = [Action(**action) for action in answer["actions"]]
            return vet(Plan(actions, answer["done"], answer["unclear"].strip()))

        return ask_until_usable(model, self._prompt(screen), read, schema=schema, long=True)

    @property
    def _offered(self) -> dict[str, str]:
        return {verb: use for verb, use in _VERBS.items() if verb in self.verbs or verb in _OF_ANY_SCREEN}

    def _prompt(self, screen: str) -> PromptValue:
        verbs = "\n".join(f"- {verb}: {use}" if use else f"- {verb}" for verb, use in self._offered.items())
        history = "\n".join(self.history) or "nothing"
        return render("ui_step", verbs=verbs, case=self.case, step=self.step, history=history, screen=screen)


def _schema(verbs: list[str]) -> dict[str, Any]:
    action = {
        "words": {"type": "string", "maxLength": 4_000},
        "do": {"type": "string", "enum": verbs},
        "element": {"type": "string", "maxLength": 10},
        "value": {"type": "string", "maxLength": 4_000},
        "times": {"type": "integer", "minimum": 1, "maximum": MAX_REPEATS},
        "accept": {"type": "boolean"},
    }
    one = {"type": "object", "properties": action, "required": ["words", "do"], "additionalProperties": False}
    plan = {
        "actions": {"type": "array", "items": one, "maxItems": MAX_ACTIONS},
        "done": {"type": "boolean"},
        "unclear": {"type": "string", "maxLength": 400},
    }
    return {"type": "object", "properties": plan, "required": [*plan], "additionalProperties": False}
