"""Cases and steps that state their own result, such as "GET /x, expect 200"."""

import re
from itertools import pairwise

from casewright.prose import masked
from casewright.sources.kinds import Case, Step
from casewright.sources.manual.steps import join, unmarked

REQUEST = re.compile(r"`?(?:(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\s+`?(?:/|https?://)|curl\s)", re.I)
_ARROW = re.compile(r"-?->|=?=>|→|⇒")
# The first group only introduces the result. The other words are part of it.
_WORD = re.compile(
    r"((?<=[\s,;，；])expect(?:s|ed|ing)?(?: results?)?(?=[\s:：])|(?:预期|期望)(?:结果)?)[:：]?"
    r"|(?<=[\s,;，；])(?:(?:(?:it|you|I|we) )?(?:should|must)|returns|responds)\s"
    r"|(?<![响对相适供反])应(?:该|当|看到|返回|显示|提示|跳转|包含|为)|(?<=[\s,;，；。])(?:应(?!用)|返回\s*\d{3})",
    re.IGNORECASE,
)
_RESULT_LABEL = re.compile(r"(?:expected(?: results?)?|预期(?:结果)?|期望(?:结果)?)\s*[:：]\s*", re.I)
_VERIFY = re.compile(
    r"(?:verify|assert|ensure|make sure|expect|(?:check|confirm|observe) that)(?: that)?\s|(?:验证|断言|确保)(?!码)",
    re.IGNORECASE,
)
_SUBJECT = re.compile(r"(?:the|an?|it|you|there|no|all|user|should|must)\s|页面|系统|应", re.IGNORECASE)
_INSTRUCTS = re.compile(
    r"\b(?:should|must|shall|verify|assert|expect\w*|ensure|make sure|check|confirm|returns?|responds|shows?"
    r"|appears?|click|tap|enter|open|send|log ?(?:in|out)|then|also|never|cannot)\b|^\W{0,3}[1-5]\d\d\b|[\"“{]"
    r"|[应须需]|不[能得可]|验证|校验|检查|确[认保]|预期|期望|返回|显示|提示|点击|输入|打开|调用",
    re.IGNORECASE,
)
_PAUSE = " \t\n,;，；。"


def split(text: str) -> Step | None:
    """The action and the result, if the text holds both."""
    hidden = masked(text)
    word = _WORD.search(hidden)
    arrows = list(_ARROW.finditer(hidden, 0, word.start() if word else len(hidden)))
    # Arrows also trace a way through menus. One that leads to a status code is never that.
    arrow = next((a for a in arrows if re.match(r"\s*[1-5]\d\d(?!\d)", text[a.end() : a.end() + 20])), None)
    if not arrow and arrows and not (word and text[arrows[-1].end() : word.start()].strip()):
        arrow = arrows[-1]
    if arrow:
        end, start = arrow.span()
    elif word:
        end, start = word.start(), word.end() if word[1] else word.start()
        # The subject belongs to the result: "Log in, the page should say hello".
        comma = max(hidden.rfind(mark, 0, end) for mark in (", ", "，", "; ", "；", ". ", "。"))
        if not word[1] and comma > 0 and not REQUEST.search(text, comma, end):
            end, start = comma, comma + 1
    else:
        return None
    action, expected = text[:end].rstrip(_PAUSE), text[start:].strip()
    return Step(action, expected) if action and expected else None


def may_instruct(text: str) -> bool:
    """Whether a note is worded like a step or a check."""
    return bool(_INSTRUCTS.search(text) or REQUEST.search(text))


def as_check(text: str) -> Step | None:
    """A result with no action, if the text is only that: "Verify that...", "The page should..."."""
    if verb := _VERIFY.match(text):
        return Step("", text[verb.end() :].strip())
    hidden = masked(f" {text}")
    word = _WORD.search(hidden)
    if (
        word
        and not word[1]
        and _SUBJECT.match(text)
        and not re.search("[,;，；。>→]", hidden[: word.start()])
    ):
        return Step("", text)
    return None


def one_line_case(line: str, where: str) -> Case | None:
    title = text = unmarked(line.strip())
    if (named := re.match(r"([^:：/\n]+)[:：]\s*", text)) and REQUEST.match(text, named.end()):
        title, text = named[1], text[named.end() :]
    cuts = [-1, *(found.start() for found in re.finditer(r"[;；]", masked(text))), len(text)]
    steps = [split(text[start + 1 : end].strip()) for start, end in pairwise(cuts)]
    if not all(steps):
        steps = [split(text)]
    return Case(" ".join(title.split()), where, list(filter(None, steps))) if all(steps) else None


def separate(steps: list[Step]) -> list[Step]:
    """Take results out of the actions, where the wording leaves no doubt that they are results."""
    gherkin = any(step.action.startswith("When ") for step in steps)
    then = False
    found = []
    for step in steps:
        keyword, _, rest = step.action.partition(" ")
        then = gherkin and (keyword == "Then" or (then and keyword in ("And", "But")))
        if then:
            step = Step("", join(rest, step.expected), step.data)
        elif label := _RESULT_LABEL.match(step.action):
            step = Step("", join(step.action[label.end() :], step.expected), step.data)
        elif REQUEST.match(step.action) and (both := split(step.action)):
            step = Step(both.action, join(both.expected, step.expected), step.data)
        found.append(step)
    return found
