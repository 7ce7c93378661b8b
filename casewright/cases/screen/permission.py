"""Whether a step's words allow the actions that a model chose for it. Nothing here trusts the model."""

import re
from dataclasses import dataclass, field

from casewright.cases.screen.recorder import is_password
from casewright.errors import UnusableReply
from casewright.reading import screen_grounds as grounds
from casewright.reading.api_cues import has_cue
from casewright.reading.api_steps import GUEST
from casewright.reading.screen_actions import Action
from casewright.reading.vocabulary import meanings
from casewright.targets.screen.driver import Driver
from casewright.targets.screen.secrets import PLACEHOLDER, Secrets
from casewright.targets.screen.tree import ROWS, Node

NOTED = re.compile(r"\{(noted_\d+)\}")
_CLICKS = ("click", "double_click", "press")
_ON_AN_ELEMENT = (*_CLICKS[:2], "right_click", "hover", "type", "select", "check", "uncheck", "drag", "scroll", "note")  # fmt: skip
_IDLE = ("look", "note", "wait", "pause")
_KEY = re.compile(r"(?:(?:Control|Shift|Alt|Meta)\+)*(?:\w|F\d+|Enter|Escape|Tab|Space|Backspace|Delete|Home|End|Page(?:Up|Down)|Arrow(?:Up|Down|Left|Right))")  # fmt: skip


@dataclass
class Permission:
    """For one step. Its words and the case's are as the model sees them, with names for their secrets."""

    case: str
    step: str
    earlier: str  # the step before, whose deletion this one may confirm
    later: str  # the step after, which may confirm this one's
    driver: Driver
    secrets: Secrets
    covered: list[str] = field(default_factory=list)  # words that the phrasebook has carried out
    taken: list[tuple[Action, list[str]]] = field(default_factory=list)  # each with the texts around it

    def vet(self, action: Action, node: Node | None, screen: Node) -> None:
        self._vet_form(action, node)
        if action.accept or action.do == "accept_dialog":
            agrees = grounds.says("agreeing", grounds.affirmed(f"{self.step}\n{self.later}"))
            if not (agrees or grounds.asked_for(self.step) or action.value):
                raise UnusableReply("The words do not ask to confirm anything.")
        if action.do in ("type", "accept_dialog"):
            self._vet_typed(action, node, screen)
        elif action.do in ("visit", "upload", "log_in", "scroll_to_text"):
            self._vet_stated(action)
        elif action.do == "press":
            self._vet_key(action, node)
        elif action.do == "note" and not grounds.says("noting", self.step):
            raise UnusableReply("The step does not ask to note or copy a value.")
        if action.do == "select":
            self._vet_weight(action.value, None)
        elif action.do == "accept_dialog":
            self._vet_weight(" ".join(self.driver.dialogs), None, confirms=True)
        elif node and action.do in _CLICKS:
            self._vet_click(node)

    def is_made_up(self, action: Action) -> bool:
        value = NOTED.sub("", action.value)
        return bool(value) and (action.times > 1 or not grounds.holds(self.case, value))

    def _vet_form(self, action: Action, node: Node | None) -> None:
        if not action.words.strip() or action.words not in self.step:
            raise UnusableReply(f'"words" must be copied exactly from the step, and {action.words!r} is not.')
        if node is None and (action.element or action.do in _ON_AN_ELEMENT):
            raise UnusableReply(f"{action.do} needs the reference of an element on the screen.")
        if action.times > 1 and action.do != "type":
            raise UnusableReply('"times" is only for type. Give any other action once for each time.')

    def _vet_typed(self, action: Action, node: Node | None, screen: Node) -> None:
        value = action.value
        if self.secrets.is_secret(value) or (value and self.secrets.is_stated(value)):
            self._vet_secret(action, node)
        elif PLACEHOLDER.search(value) and value not in self.step:
            raise UnusableReply(f"The step does not speak of {value}.")
        elif self.is_made_up(action):
            if not grounds.says("describing", action.words):
                raise UnusableReply(f"The words neither state {value!r} nor describe a value to make up.")
            if len(value) > 3 and value in screen.texts:
                raise UnusableReply(f"{value!r} comes from the screen, and not from the words.")

    def _vet_secret(self, action: Action, node: Node | None) -> None:
        """It goes whole into a password's field, or into the field that the words name beside it."""
        if node and node.element and action.times == 1 and grounds.holds(self.case, action.value):
            if self.driver.is_concealed(node.element) or is_password(node.element):
                if action.value in self.step or not PLACEHOLDER.search(self.step):
                    return
            elif action.value in action.words:
                label, named = meanings(node.label), meanings(PLACEHOLDER.sub(" ", action.words))
                if label and label <= named and "password" not in named:
                    return
        raise UnusableReply("A secret goes only into the field that the step gives it to.")

    def _vet_stated(self, action: Action) -> None:
        is_guest = action.do == "log_in" and action.value == GUEST and has_cue("as_guest", self.step)
        if action.value and not (is_guest or grounds.holds(self.case, action.value)):
            raise UnusableReply(f"The case does not state {action.value!r}.")
        if action.do == "visit" and not re.match(r"$|/|https?://", action.value):
            raise UnusableReply("An address begins with / or http.")
        if self.secrets.is_secret(action.value):
            raise UnusableReply("A secret goes only into the field that the step gives it to.")

    def _vet_key(self, action: Action, node: Node | None) -> None:
        if not _KEY.fullmatch(action.value):
            raise UnusableReply(f"{action.value!r} is no key.")
        key = action.value.rpartition("+")[2]
        if key == "Delete":
            self._vet_weight(key, None)
        # The focus may be on any button.
        if key in ("Enter", "Space") and node is None and not grounds.says("key", self.step):
            raise UnusableReply(f"Say in which element {key} is pressed.")

    def _vet_click(self, node: Node) -> None:
        """A click on a text or an icon is a click on the button around it, and one on a box may hit what it holds."""
        controls = (it for it in (node, *node.ancestors()) if it.role in ("button", "link", "menuitem"))
        node = next(controls, node)
        in_dialog = any(it.role.endswith("dialog") for it in node.ancestors())
        is_a_record = node.role in (*ROWS, "cell", "gridcell") and grounds.says("picking", self.step)
        label = node.label if is_a_record else " ".join([node.label, *node.texts])
        self._vet_weight(label, node, confirms=in_dialog or grounds.says("agreeing", node.label))

    def _vet_weight(self, label: str, node: Node | None, *, confirms: bool = False) -> None:
        weight, asked = grounds.weight_of(label), grounds.asked_for(self.step)
        if confirms and grounds.says("agreeing", self.step):
            asked |= grounds.asked_for(self.earlier)
        if unasked := weight - asked:
            raise UnusableReply(f"That is {min(unasked)}, which the step does not ask for.")
        if node and weight and not self._points_to(node):
            raise UnusableReply("The step does not name the row of that element.")

    def _points_to(self, node: Node) -> bool:
        """Whether, of the rows or cards that have such an element, the step means this one's."""
        for row in node.ancestors():
            siblings = row.parent.children if row.parent else []
            alike = [it for it in siblings if it.role == row.role and node.label in it.texts]
            if len(alike) > 1 and row in alike:
                said = {it: meanings(" ".join(it.texts)) & meanings(self.step) for it in alike}
                if any(said[row] < other for other in said.values()):
                    return False
                is_named = any(said[row] != other for other in said.values())
                return is_named or grounds.says("picking", self.step)
        return True

    def vet_end(self, more: list[tuple[Action, list[str]]]) -> None:
        """Whether, with these further actions, nothing of the step is dropped."""
        taken = [*self.taken, *more]
        actions = [action for action, _ in taken]
        if left := grounds.left_over(self.step, [*self.covered, *(it.words for it in actions)]):
            raise UnusableReply(f'No action has these words of the step: "{left}".')
        expected = [it.words for it in actions if it.do == "expect"]
        if grounds.says("expecting", grounds.left_over(self.step, [*self.covered, *expected])):
            raise UnusableReply("The step states a result. Give those words, whole, to expect.")
        for idle in (it for it in actions if it.do in _IDLE):
            is_shared = any(it.do not in (*_IDLE, "expect") and idle.words in it.words for it in actions)
            if not (is_shared or grounds.says("noting", idle.words) or grounds.says("arriving", idle.words)):
                raise UnusableReply(f'"{idle.words}" asks for more than to {idle.do}.')
        used = [
            *self.covered,
            *expected,
            *(text for action, texts in taken for text in (action.value, *texts)),
        ]
        for name in grounds.quoted(grounds.affirmed(self.step)):
            # A sign that no element has for its text, such as "+", describes an icon.
            is_icon = not re.search(r"\w", name) and name.strip() not in self.driver.known_texts
            if not (is_icon or grounds.is_named(name, used) or grounds.says("exemplifying", self.step)):
                raise UnusableReply(f"{name!r}, which the step quotes, is neither typed nor acted on.")


def surroundings(node: Node | None) -> list[str]:
    """The texts by which words may point to an element: its own, its row's or card's, and those of its holders."""
    if node is None:
        return []
    holders = list(node.ancestors())
    texts = [node.label, *node.texts, *(it.name for it in holders)]
    for holder in holders[:-1]:
        alike = [it for it in holder.walk() if (it.role, it.label) == (node.role, node.label)]
        if len(alike) > 1:
            break
        is_small = len(holder.texts) <= 40
        if holder.role in ROWS or holder.role.endswith(("dialog", "menu", "listbox")) or is_small:
            texts += [it.label for it in holder.walk() if it.role not in ("button", "menuitem", "option")]
    headings = [it for it in holders[-1].walk() if it.role in ("heading", "columnheader")]
    return [*texts, *(it.label for it in headings)]
