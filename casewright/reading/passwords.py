"""The passwords that a web or app case states. All of its text goes into the file, read or not."""

import re

from casewright.prose import LITERAL
from casewright.reading.phrasebook import MAX_CHARACTERS
from casewright.reading.quotes import ScreenProse
from casewright.reading.screen_steps import read_precondition, read_step
from casewright.reading.steps import Step
from casewright.reading.vocabulary import meanings

_VALUE = rf"({LITERAL}|[!#-'*+\--:<-~]*[!#-&*+\-/-9<-~])"
_LIKELY = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"(?:password|密码|口令)(?: (?:confirmation|fields?|box(?:es)?|is|to|with|as|enter|type)\b|[ :：=输入框中里都均填写改成为是])*{_VALUE}",
        rf"(?<![!-~]){_VALUE} (?:in|into|as|for) (?:\w+ ){{0,2}}password",
        rf"(?:\bas|\bwith|[用以]|输入) ?[\w.@+-]+ ?/ ?{_VALUE}",
    )
]


def passwords_in(text: str) -> list[str]:
    text = text[:MAX_CHARACTERS]
    prose = ScreenProse(text)
    stated = [found[1] for pattern in _LIKELY for found in pattern.finditer(prose.text)]
    # The ordinary word or the message after "password" is no password.
    found = [it for it in map(prose.string, stated) if re.search(r"[\d_!@#$%-]", it) and " " not in it]
    for step in (*read_step(text), *read_precondition(text)):
        if isinstance(step, Step) and step.value() and _takes_password(step):
            found.append(step.value())
    return list(dict.fromkeys(found))


def _takes_password(step: Step) -> bool:
    is_typed = step.operation == "type" and "password" in meanings(step.object.name)
    return is_typed or step.operation in ("login", "assume")
