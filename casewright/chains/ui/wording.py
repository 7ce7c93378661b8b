"""What the readers of steps and of expected results share: quoted names, and how an element is described."""

import re

from casewright.agent.screen.choosing import Target
from casewright.prose import LITERAL, NotUnderstood, Prose

MAX_CHARACTERS = 4_000
# A value with no quotes: printable ASCII, which does not end in the sentence's punctuation.
TOKEN = r"[!#-'*+\--:<-~]*[!#-&*+\-/-9<-~]"
ADDRESS = r"(?:https?://|(?<![\w./-])/(?=\w|$))[!#-&*+\--:<-~]*(?<![.:])"
# Words for what the case itself made.
THE_NEW_ONE = (
    r"(?:(?:the|that|this) (?:new(?:ly)?(?: \w+ed)?|renamed|created|deleted|added|edited|same)(?: \w+)?|(?:its|the) (?:new )?name|\bit\b"
    r"|the \w+ (?:you |I )?just \w+|(?:that|this) \w+|(?:刚刚?才?|上一步|新)(?:[创新]?建|添加|新?增|修改|删除|保存)?的?(?:用户组?|分?组|记录|名[称字]|条目|任务)"
    r"|修改后的名称|[该此](?:用户组?|分?组|记录|条目|名称))"
)
_INNER_QUOTE = "\ufdd0"
_MARKED = re.compile(r"\*\*([^*\n]+)\*\*|【([^【】\n]+)】|(?<![\w\]])\[([^\[\]\n]+)\]|《([^《》\n]+)》", re.A)
_POSITIONS = {"first|1st|第[一1]": 0, "second|2nd|第[二2]": 1, "third|3rd|第[三3]": 2, "last|最后一": -1}
_ROWS = [
    r"(?P<name>.*?) ?\b(?:in|on|of|for) the row (?:of|for|with|containing|named) (?P<row>.+)",
    r"(?P<name>.*?) ?\b(?:in|on|of) (?:the )?(?P<row>.+?)(?:'s)? row",
    r"(?P<name>.*?) ?\b(?:next to|beside|in front of|to the (?:left|right) of) (?P<row>.+)",
    r"(?P<name>.*?\b(?:button|link|box|checkbox|icon)) (?:for|of) (?P<row>.+)",
    r"(?P<row>\S+)'s (?P<name>.*)",
    r"在?(?P<row>.+?)\s*(?:所在的?行|[这那]一?行|一行|行|旁边?|[左右][侧边]|[前后]面?|对应)(?:[中里上]?的|\s|$)\s*(?P<name>.*)",
]


def pattern(text: str) -> re.Pattern[str]:
    """With word boundaries that also lie between a letter and a Chinese character."""
    return re.compile(text, re.IGNORECASE | re.ASCII)


class Sentence(Prose):
    """Knows the brackets in which testers put names, and quotes inside quotes."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise NotUnderstood(f"it is over {MAX_CHARACTERS:,} characters long")
        super().__init__(_outer_quotes(text.replace("\\\n", "\n").replace("\u3000", " ")), verbatim=True)
        self.text = _MARKED.sub(lambda it: self.quote(it[it.lastindex or 0]), self.text)
        self.text = re.sub(r"[ \t]+", " ", self.text).strip()

    def quote(self, piece: str) -> str:
        return self._aside(f"“{self.restore(piece)}”", self.string(piece))

    def restore(self, piece: str) -> str:
        return super().restore(piece).replace(_INNER_QUOTE, '"')

    def string(self, piece: str) -> str:
        piece = piece.strip()
        if not self.is_literal(piece):
            return self.restore(piece)
        typed = self.restore(piece)
        return typed[1:-1] if typed[0] == "[" else super().string(piece).replace(_INNER_QUOTE, '"')

    def target(self, words: str) -> Target:
        row, position = "", None
        for ordinal, place in _POSITIONS.items():
            if found := pattern(rf"(?:\b|(?=[^a-z]))(?:{ordinal})(?:[个条项行]| (?!name))(?:row )?").search(
                words
            ):
                words, position = words.replace(found[0], " "), place
                break
        for form in _ROWS:
            if (found := pattern(form).fullmatch(words.strip())) and position is None:
                words, row = found["name"], self.target(found["row"]).name
                break
        if quoted := re.findall(LITERAL, words):
            # Chinese leads from the place to the thing, and English the other way.
            name = quoted[0] if re.sub(LITERAL, "", words).isascii() else quoted[-1]
            return Target(self.string(name), self.restore(words.replace(name, " ")), row, position, True)
        return Target(re.sub(r"(?i)^(?:the|on) ", "", words.strip()), "", row, position)


def _outer_quotes(text: str) -> str:
    """Mark the inner quotes of "The group "QA" was added", which would otherwise end the outer ones."""
    letters, depth = list(text), 0
    for at, letter in enumerate(letters):
        if letter == "\n":
            depth = 0
        elif letter in '"“”':
            spaced = text[at - 1 : at] == " " and text[at + 1 : at + 2].isalnum() and text.count('"', at) > 2
            opens = letter == "“" or (letter == '"' and (not depth or spaced))
            depth += opens
            letters[at] = _INNER_QUOTE if depth > 1 else "“”"[not opens]
            depth = max(0, depth - (not opens))
    return "".join(letters)
