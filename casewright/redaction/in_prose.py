"""Where secrets stand in people's words, English or Chinese.

"Password" is followed by an ordinary word more often than by a password. So a value counts if it is quoted or
looks like no word. A plain word counts only where a value is due, and is hidden only there.
"""

import re
from collections.abc import Iterator

from casewright.redaction.in_code import NAME, Found, is_verb
from casewright.redaction.names import holds_secret, is_message, is_ordinary

_SPACE = r"[ \t\u3000\xa0]"
# What holds a secret, as in "the password fields". A value may follow it.
_HOLDER = r"(?:(?:text ?)?(?:fields?|box(?:es)?)|inputs?|values?|headers?)"
_LINK = (
    rf"""(?:["'”’」](?={_SPACE}{{0,3}}(?:{_HOLDER}|to |with |as |输入|框|中|为)))?"""
    rf"(?:{_SPACE}++(?:(?i:{_HOLDER})|is|of|as|to|set|with|equals)\b){{0,3}}"
    r"(?:输入框|框|字段|栏)?[中里内]?(?: ?(?:输入|填写|填入|设置为|设置成|设为|修改为|重置为|改为|改成|为|是))?"
    rf"{_SPACE}*+[:：=]?{_SPACE}*+"
)
_OPEN, _CLOSE = "\"'`“‘「【", "\"'`”’」】"
_VALUE = (
    rf"(?:[{_OPEN}](?P<quoted>[!-~][ -~]{{0,200}}?)[{_CLOSE}](?![A-Za-z0-9])"
    r"|(?P<bare>[!#-&*+\--:<-_a-{}~][!#-+\--:<-_a-{}~]{0,4095}+))"
)
_AFTER_A_NAME = re.compile(_LINK + _VALUE)
_BEFORE_A_NAME = re.compile(
    rf"(?i)\b(?:enters?|types?|inputs?|uses?|with|fills? in){_SPACE}++{_VALUE}{_SPACE}++(?:in|into|as|for) "
    rf"""(?:the |a |your )?["'“]?(?:\w{{1,20}} )?(?:password|passphrase|token|secret|api key)\b"""
)
_ACCOUNT = re.compile(
    r"(?i)(?:\b(?:log|sign)(?:s|ged|ed)? ?(?:in|on) (?:as|with|using) |\b(?:account|credentials):? |(?:登[录陆]|账号|帐号|使用|/密码)[:： ]{0,2})"
    rf"[\w.@-]{{1,80}}(?: ?/ ?| and (?=\S{{1,200}}[ \t]{{0,9}}(?:$|\n|then\b|and\b)|\S{{1,200}}[,;])){_VALUE}",
    re.ASCII,
)
# "Change the password from A to B". The verb keeps out "copy the token from A to B".
_CHANGE = re.compile(
    r"(?i)(?:\b(?:(?:chang|updat|rotat|replac)(?:e[sd]?|ing)|(?:re)?sets?|modif(?:y|ies)|switch) (?:[\w'’@.-]{1,40} ){0,3}?"
    r"(?:password|passphrase|passcode|pin|token|secret|api key)"
    r"(?: (?:of|for)(?: [\w@.-]{1,40}){1,3}?(?= from | to ))?"
    r"|\bpassword (?:is |was )?(?:changed|updated|reset)|密码|口令|密钥)"
    rf"(?:修改|更改|重置)?[:：]?{_SPACE}*+(?P<from>from |从|由)?{_SPACE}*+(?:(?!to |with ){_VALUE})?"
)
_BECOMES = re.compile(
    rf"(?i){_SPACE}*+(?:to |(?:修改|更改|重置|[改换变])[为成]|(?P<loose>with |到))"
    rf"{_SPACE}*+(?:新密码)?{_SPACE}*+{_VALUE}"
)
_LOGS_IN = re.compile(
    r"(?i)\b(?:log|sign)(?:s|ged|ed)?[ -]?(?:in|on)\b|\b(?:account|credential|password)|登[录陆]|[账帐]号|密码"
)
# It only says who acts, as nearly every case of a sheet does.
_IS_LOGGED_IN = re.compile(r"(?i)\b(?:logged|signed)[ -]?(?:in|on) as\b|已以[^\n，。]{1,40}登[录陆]")
_PAIR_ALONE = re.compile(
    rf"(?m)^(?:[^\n:：/]{{1,30}}[:：])?{_SPACE}*+[\w.@+-]{{1,80}}(?! /\S)"  # not GET /items/7
    rf"{_SPACE}*+[/／|]{_SPACE}*+{_VALUE}{_SPACE}*+$"
)
_TWO_WORD_NAME = re.compile(r"(?i)(?:api|access|secret|private|app|licen[cs]e) $")
_OTHER_NAMES = {"pin", "passcode", "otp", "jwt"}
_INTRODUCED = re.compile(r"(?i)(?:\b(?:with|and|using|enters?|types?)|,) (?:the )?$")
_CLAUSE_ENDS = re.compile(r"(?m)[ \t]{0,9}(?:$|[,;，。；)]|and\b|then\b|[^\x00-\x7f])")
_UNIT = re.compile(
    r"(?i) ?(?:[位个次天秒]|分钟|小时|字符|(?:char|digit|letter|byte|bit|time|second|minute|hour|day)[a-z]{0,7}\b)"
)
_WORDS = re.compile(r"[A-Za-z][a-z]*(?:[-_./][A-Za-z][a-z]*)*|[A-Z_]+")
_NO_VALUE = re.compile(
    r"[<>=]{0,2}\d{1,3}(?:[-~]\d{1,3}|\+|-[a-z]+)?|\d{4}-\d\d-\d\d|(?:/|https?://|[{\[<=>]|\$\{|->).*"
    r"|[a-z_]+(?:\.[a-z_]+)+|[a-z]+(?:ed|ing|ly|tion)|\$[a-z][A-Za-z_]*|\W+"
)
_PART_OF_A_SCREEN = re.compile(
    rf"(?i){_HOLDER}|entry|entries|(?:button|link|page|form|label|column|control|prompt|placeholder|hint|icon"
    r"|toggle|tab|section|dialog|screen|error|message|rule|requirement)s?"
)
_NEXT_FIELD = re.compile(r"&\w{1,60}=")
_SHORTEST_BARE = 4


def stated(text: str) -> Iterator[Found]:
    position = 0
    for name in NAME.finditer(text):
        if name.start() < position or is_verb(name):
            continue
        before = text[max(0, name.start() - 20) : name.start()]
        word = name[0].lower()
        if not (
            holds_secret(word) or word in _OTHER_NAMES or (word == "key" and _TWO_WORD_NAME.search(before))
        ):
            continue
        match = _AFTER_A_NAME.match(text, name.end())
        # Chinese has no spaces. In English, a quote right after the name closes a label: "Forgot password".
        is_chinese = not word.isascii()
        if not match or not (
            is_chinese or text[name.end()] in " \t\u3000\xa0:：=\"'”" or text[name.end()] > "~"
        ):
            continue
        if not is_chinese and match.start("quoted") == name.end() + 1:
            continue
        is_due = is_chinese or bool(_INTRODUCED.search(before))
        if found := _judged(name[0], match, name.start(), is_due):
            position = found.end
            yield found
    yield from _changed(text)
    # Test data such as `ada / X` is a login only beside words about logging in.
    logs_in = _LOGS_IN.search(_IS_LOGGED_IN.sub("", text))
    for pattern in (_BEFORE_A_NAME, _ACCOUNT, *([_PAIR_ALONE] if logs_in else [])):
        for match in pattern.finditer(text):
            if found := _judged("password", match, match.start(), is_due=False):
                yield found
    yield from _in_tables(text)


def _changed(text: str) -> Iterator[Found]:
    for old in _CHANGE.finditer(text):
        was = old["quoted"] or old["bare"]
        new = _BECOMES.match(text, old.end())
        # Such as "reset the password with an address", and "set the password label to X".
        if not new or (new["loose"] and not was) or (not old["from"] and _WORDS.fullmatch(old["bare"] or "")):
            continue
        if found := _judged("password", new, new.start(), is_due=bool(was and old["from"])):
            yield found
            if old["bare"] and _WORDS.fullmatch(was) and not is_ordinary(was):
                start = old.start("bare")
                yield Found("password", was, start, text[old.start() : start], doubtful=True)
        if was and (found := _judged("password", old, old.start(), is_due=False)):
            yield found


def _judged(name: str, match: re.Match[str], begins: int, is_due: bool) -> Found | None:
    text, group = match.string, "quoted" if match["quoted"] else "bare"
    value, start = match[group], match.start(group)
    if group == "bare":
        value = _NEXT_FIELD.split(value, maxsplit=1)[0]
        value = value.rstrip(".:?") if "(" in value else value.rstrip(".:?)")
    found = Found(name, value, start, text[begins:start])
    if is_ordinary(value) or is_message(value):
        return None
    if group == "quoted":
        return found
    if len(value) < _SHORTEST_BARE or _NO_VALUE.fullmatch(value) or is_ordinary(value.rstrip("!")):
        return None
    if value.isdigit() and _UNIT.match(text, found.end):
        return None
    if _PART_OF_A_SCREEN.fullmatch(value) and not re.search("[:：=]", text[begins:start]):
        return None
    if _WORDS.fullmatch(value):
        return found._replace(doubtful=True) if is_due and _CLAUSE_ENDS.match(text, match.end()) else None
    return found


def _in_tables(text: str) -> Iterator[Found]:
    """A column under a secret name, or the second cell of a row that begins with one."""
    columns: dict[int, str] | None = None
    for line in re.finditer(r"[^\n]+", text):
        if not line[0].lstrip().startswith("|"):
            columns = None
            continue
        cells = list(re.finditer(r"(?<=\|)[^|]*+(?=\|)", line[0]))
        values = [cell[0].strip() for cell in cells]
        names = columns or {}
        if len(values) == 2 and holds_secret(values[0]) and not holds_secret(values[1]):
            names = {1: values[0]}
        if columns is None:
            columns = {place: it for place, it in enumerate(values) if holds_secret(it) and not names}
        for place, value in enumerate(values):
            if place in names and value.strip("-: ") and not is_ordinary(value) and not is_message(value):
                start = line.start() + cells[place].start() + cells[place][0].index(value)
                yield Found(names[place], value, start)
