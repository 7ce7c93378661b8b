"""Where secrets stand in code, data and commands.

A text is read once for its names. What follows a secret name is matched in place by patterns of bounded
length, so the time is linear, and text nested in other text needs no parsing.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from casewright.redaction.names import holds_secret, is_message, is_ordinary


class Found(NamedTuple):
    name: str
    value: str
    start: int
    # The words before a value that is too short or too plain to be hidden anywhere but after them.
    lead: str = ""
    doubtful: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.value)


NameTest = Callable[[str], bool]
NAME = re.compile(r"[A-Za-z0-9_-]+|密码|口令|密钥|秘钥|令牌")

_SELF_EVIDENT = re.compile(
    r"\b(?:Bearer|Basic) ((?=[\w.~+/=-]*[\d=])[\w.~+/=-]{8,})"
    r"|://[^/\s:@]{0,200}:([^/\s]{1,200})@"
    r"|://((?=[\w-]{0,200}\d)[\w-]{16,200}):?@"  # a key in the place of a user, as in a Sentry DSN
    r"|[?&](?:access_token|token|api_?key|password|secret)=([^&\s\"'{}\\`，。；]+)"
    r"|(?<![\w-])(sk-[\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abps]-[\w-]{10,}"
    r"|[sr]k_(?:live|test)_\w{16,}|hf_[A-Za-z0-9]{20,}|AKIA[0-9A-Z]{16}|eyJ[\w-]{8,}+\.[\w-]++\.[\w-]+)"
    r"|PRIVATE KEY-----\s((?:[A-Za-z0-9+/=]{16,}+\s{0,2})+)",
    re.ASCII,
)
# In JSON that is inside JSON, a form or a page, a quote is escaped once for each level.
_QUOTE = r"""(?:\\{0,31}+["']|%22|&quot;)"""
_GAP = r"(?:[ \t]|%20){0,40}+"
_BREAK = r"\s{0,80}+"
_QUOTED = rf"[bru]?(?P<quote>{_QUOTE})(?!(?P=quote))(?P<value>[^\n]{{1,4096}}?)(?<!\\)(?P=quote)"
_IS = rf"{_QUOTE}?\]?{_GAP}(?:=>|:=|[:=：]|%3[AD])\+?{_GAP}"
_ANNOTATION = r"(?:: ?[\w.\[\]|! ]{1,60}?(?= ?=))?"
_WRAPPER = (
    rf"(?:\(|(?:\w{{1,30}}\.)?(?:Secret\w{{0,5}}|Field|field)\({_BREAK}(?:default ?= ?)?){{0,2}}{_BREAK}"
)
_LOOKUP = rf"""[\w.]{{1,40}}\({_BREAK}["'][\w.-]{{1,80}}["']"""
_FALLBACK = rf"(?:,{_BREAK}(?:(?:default|fallback) ?= ?)?|\){_BREAK}or{_BREAK})"
_AFTER_A_NAME = [
    re.compile(pattern)
    for pattern in (
        rf"{_ANNOTATION}{_IS}{_WRAPPER}{_QUOTED}",
        rf"{_ANNOTATION}{_IS}(?=[\w.]{{0,30}}(?:env|config)){_LOOKUP}{_FALLBACK}{_QUOTED}",
        rf"""["'],[^()]{{0,200}}?\b(?:default|fallback) ?= ?{_QUOTED}""",
        rf"{_QUOTE},{_BREAK}{_QUOTE}value{_IS}{_QUOTED}",
        r":-(?P<value>[^{}\s]{1,256}+)\}",
        r">(?:<!\[CDATA\[)?(?P<value>[^<>\n]{1,4096}?)(?:\]\]>)?</",
        r'"\r?\n\r?\n(?P<value>[^\r\n]{1,4096})\r?\n--',
    )
]
_LOOKED_UP = re.compile(r"""(?:get|env|setdefault|pop|config|str)\(\s*["']$""")
_DEFAULT = re.compile(rf"""["']{_FALLBACK}{_QUOTED}""")
_OPTION = [
    re.compile(rf"""(?:=|[ \t]++|["'],{_BREAK})(?!["']?-){_QUOTED}"""),
    re.compile(r"""(?:=|[ \t]++(?!-))(?P<value>[^\s"'`\\，。；]{1,4096}(?<![.,;]))"""),
]
_SECRET_OPTIONS = {"--pw", "--pin", "--auth", "--otp"}
# Short options mean a password only to some programs.
_SHORT_OPTION = re.compile(
    r"""(?:(?<!\S)(?:-u|--user|--auth)[ =]["']?[\w.@-]{1,80}:(?!\d{1,5}(?!\S))"""
    r"""|\b(?:mysql\w{0,5}|mariadb)\b[^\n|;]{0,200}? -p["']?"""
    r"""|\b(?:sshpass|docker login|mongo\w{0,7})\b[^\n|;]{0,200}? -p ["']?"""
    r"""|\bredis-cli\b[^\n|;]{0,200}? -a ["']?)(?P<value>[^\s"'`]{1,200})"""
)
_UNQUOTED = re.compile(
    rf"{_IS}(?:(?:Bearer|Basic|Token) )?"
    r"(?P<value>(?:(?!%26|%2C%22|%7D|&[\w.\[\]%-]{1,60}=|\\[nr\"'\\])[!#-&*-+\--:<-_a-|~]){1,4096}+)(?![(\[])"
)
_MORE_WORDS = re.compile(r" [a-z]{2,20}\b(?! ?[:=])")
_ATTRIBUTE = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]+)+|[=<>].*|\$[a-z][A-Za-z_]*")
_VERB = re.compile(r"(?i)\b(?:cannot|not|\w+n't|never|must|should|shall|will|can|tests|checks|cases) pass$")


def is_verb(name: re.Match[str]) -> bool:
    """Whether this is the "pass" of "cannot pass: line 2", which is no password."""
    text, end = name.string, name.end()
    return bool(_VERB.search(text[max(0, name.start() - 10) : end])) and "=" not in text[end : end + 2]


def self_evident(text: str) -> Iterator[Found]:
    """Secrets that need no name, since their form shows what they are."""
    for match in _SELF_EVIDENT.finditer(text):
        group = match.lastindex or 0
        if not is_ordinary(value := match[group].rstrip()):
            yield Found("secret", value, match.start(group))


def in_settings(value: str) -> Iterator[Found]:
    """The secrets inside a variable's value, which may be a connection string, JSON or options."""
    value = re.sub(r"(?<=;)( ?)PWD=", r"\1Pwd=", value)  # here it is no working directory
    yield from (*self_evident(value), *literals(value))
    yield from (it for it in assignments(value) if "=" in it.lead)  # "token: v2beta" may be a commit's title


def literals(text: str, is_secret: NameTest = holds_secret) -> Iterator[Found]:
    """Quoted values under secret names, the defaults of secret variables, and secret options of commands."""
    position = 0
    for name in NAME.finditer(text):
        if name.start() < position or not (is_secret(name[0]) or name[0] in _SECRET_OPTIONS):
            continue
        if is_verb(name):
            continue
        patterns = _AFTER_A_NAME
        if is_option := name[0].startswith("-"):
            patterns = [*_OPTION, *patterns]
        elif _LOOKED_UP.search(text[max(0, name.start() - 100) : name.start()]):
            patterns = [_DEFAULT, *patterns]
        match = next(filter(None, (pattern.match(text, name.end()) for pattern in patterns)), None)
        if match and not is_ordinary(match["value"]) and not is_message(match["value"]):
            position = match.end()
            lead = text[name.start() : match.start("value")] if is_option else ""
            yield Found(name[0].lstrip("-"), match["value"], match.start("value"), lead)
    for match in _SHORT_OPTION.finditer(text):
        if not is_ordinary(match["value"]):
            lead = text[match.start() : match.start("value")]
            yield Found("password", match["value"], match.start("value"), lead)


def assignments(text: str, is_secret: NameTest = holds_secret) -> Iterator[Found]:
    """The unquoted values of settings, forms, headers and logs, as in `PASSWORD=hunter2`."""
    position = 0
    for name in NAME.finditer(text):
        if name.start() < position or not is_secret(name[0]) or is_verb(name):
            continue
        if not (match := _UNQUOTED.match(text, name.end())):
            continue
        value = match["value"].rstrip(".")
        if "{" not in value:
            value = value.rstrip("]")
        lead = text[name.start() : match.start("value")]
        is_a_word = value.isalpha() and "=" not in lead
        begins_a_sentence = is_a_word and _MORE_WORDS.match(text, match.end())
        if not value or begins_a_sentence or is_ordinary(value) or _ATTRIBUTE.fullmatch(value):
            continue
        if not value.startswith(("{", "[", "${", "%22", "%7B", "&quot;")):
            position = match.end()
            yield Found(name[0], value, match.start("value"), lead, doubtful=is_a_word)
