"""What a step says about its request, read by patterns. What they leave over is kept for matching."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from casewright.chains.api.manual.glossary import FIELDS
from casewright.prose import LITERAL, NotUnderstood, Prose
from casewright.redaction import is_secret_name
from casewright.sources.curl import read_curl
from casewright.sources.kinds import Request

_METHOD = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS"
_TERM = "|".join(sorted((term for term in FIELDS if not term.isascii()), key=len, reverse=True))
KEY = rf"(?:(?<![A-Za-z0-9_-])[A-Za-z_][A-Za-z0-9_.\[\]-]*|{_TERM})"
_VALUE = rf"(?:{LITERAL}|[^\s,，;；、。&)）]*[^\s,，;；、。&)）.])"
_PLAIN_VALUE = rf"(?:{LITERAL}|[!-%'(*+\--:<-~]*[A-Za-z0-9!#$%*}}>])"
_URL = r"(?:https?://|(?<![A-Za-z0-9/])/)[^\s,，;；。、()（）\ue000-\uf8ff]*"
_CREDENTIALS = (
    r"(?:credentials?|auth\w*(?: header)?|(?:access |bearer )?token|cookies?|api key|logging in|login)"
)
_FLAGS = {
    "anonymous": rf"\b(?:without|with no|no|omit\w*|missing) (?:any |an? |the )?{_CREDENTIALS}|\b(?:not logged in|logged out|anonymous(?:ly)?|unauthenticated)"
    r"|(?:不|未|没有?)(?:携带|带|传入?|提供|使用)\s*(?:任何)?\s*(?:认证信息|认证头|认证|鉴权信息|鉴权|凭证|令牌|token|authorization|cookie)|未登[录陆]|不登[录陆]|未认证|匿名",
    "bad_token": r"\b(?:wrong|invalid|bad|fake|incorrect) (?:access |bearer )?(?:token|credentials?|api key)|(?:错误|无效|非法|伪造)的?\s*(?:token|令牌|凭证|认证信息)",
    "with_token": r"\b(?:with|using) (?:the|that|this|a) (?:returned |access )?token\b(?! *[=:])|(?:携带|带上|使用)(?:返回的|该|有效的?)?\s*(?:token|令牌)(?! *[=:：为])",
    "wrong_method": r"\b(?:wrong|unsupported|invalid|incorrect|disallowed) (?:http |request )?(?:method|verb)|(?:错误|不支持|非法)的?\s*(?:http\s*)?(?:请求)?(?:方法|方式)|请求(?:方法|方式)错误",
    "unknown_path": r"\b(?:unknown|non-?existent|wrong|invalid) (?:path|url|endpoint|route)|\b(?:path|url|endpoint|route) (?:that|which) does(?: not|n't) exist|(?:不存在|错误|未知)的?\s*(?:请求)?(?:路径|接口|地址|url)",
    "absent": r"\b(?:unknown|non-?existent|non-existing)\b|\b(?:that|which) does(?: not|n't) exist|不存在的?",
    "no_redirects": r"\b(?:without following|do not follow|don't follow|not following) (?:the )?redirects?|(?:不跟随|不跟踪|禁止|不自动)(?:重定向|跳转)",
    "no_body": r"\b(?:an empty|no|without a) (?:request )?body|请求体为空|空的?请求体|不带请求体",
    "basic": r"\bbasic(?: auth\w*|\s*认证)",
    "form": r"\b(?:form(?:-data| data)?|x-www-form-urlencoded)\b|表单",
    "in_query": r"\bquery(?: string| param\w*)|查询参数|url\s*参数",
}
_SPOILT = {
    "wrong": rf"\b(?:wrong|incorrect|invalid|bad) ({KEY})|(?:错误|无效|非法)的?\s*({KEY})|({KEY})\s*(?:错误|不正确)",
    "empty": rf"\b(?:empty|blank) ({KEY})|({KEY}) (?:is |left )?(?:empty|blank)\b|({KEY})\s*(?:字段|参数)?(?:为空|留空|置空)|空的?\s*({KEY})",
    "missing": rf"\b(?:without|missing|omit\w*|with no) (?:an? |the )?({KEY})|(?:缺少|不传|不填写?|不带)\s*(?:必填)?(?:字段|参数)?\s*({KEY})",
}
_PAIRS = (
    rf"({KEY}|{LITERAL})\s*(?:字段|参数)?\s*(?:=|：|:|设置为|设为|修改为|改为|改成|为|是|输入|填写|\bset to\b)\s*({_VALUE})",
    rf"({_TERM})\s*({_PLAIN_VALUE})",
    rf"\b(user ?name|(?<=as )user|(?<=for )user|password|id|email)\s+(?:is |of )?(?!(?:and|or|to|in|of|from|for|field|that|with)\b)({_PLAIN_VALUE})",
    rf"(?!(?:with|body|json|payload|data|for|and|the|of|is|send)\b)({KEY})\s+(?:to |of |is )?({LITERAL})",
)
_HEADER = rf"(?<![\w-])((?:[A-Z][A-Za-z]*(?:-[A-Za-z0-9]+)+)|(?i:authorization|accept|cookie|x-[\w-]+))\s*[:：=]\s*((?:Bearer |Basic |Token )?{_VALUE}(?:; ?charset=[\w-]+)?)"
_NAMED_HEADER = rf"(?:\bset (?:the )?)?([A-Za-z][\w-]*) header (?:set )?(?:to |of |as |is |= ?|: ?)({_VALUE})|(?:设置|添加|加上)?请求头\s*([A-Za-z][\w-]*)\s*(?:设置为|设为|为|=)\s*({_VALUE})"
_EARLIER = r"(?:(?:using|with|by) )?(?:the )?(?:id )?(?:(?:returned|created|obtained) )?(?:in|from|by) (?:step \d+|the (?:previous|last) step)|(?:using|with|by) the returned id|(?:使用|用|根据)?(?:第\s*[\d一二三四五]\s*步|步骤\s*\d|上一步)中?(?:返回|创建|得到)?的\s*(?:id)?"
_SAYS_NOTHING = r"(?:不带|不传|无)(?:任何)?参数|\bwith(?:out| no) (?:any )?(?:parameters|params|arguments)|\band (?:note|save|remember|keep) (?:the|its) (?:returned )?id|并?(?:记下|保存)返回的\s*id"
_LOGS_IN = r"\b(?:log|sign)\w* ?(?:in|on)\b|登[录陆]"
_WORD = r"[!-+\--.0-~]*[!-+\-0-~]"
# With no names: "log in with ada and s3cret", "登录 ada/s3cret".
_ACCOUNT = rf"(?<![!-~])({_WORD})/({_WORD})(?![!-~])|\bwith (?!(?:user ?name|user|email|name) and)({_WORD}) and ({_WORD})\s*\.?$"
IDENTITY = r"\bas (?:the |an? )?(?:user )?(?!user\b)([\w@.-]*\w)|(?:以|用|使用)\s*([A-Za-z][\w@.-]*)\s*(?:的?身份|账号|用户)?\s*(?=登[录陆])"
_LABELS = {
    "body",
    "json",
    "data",
    "payload",
    "params",
    "parameters",
    "query",
    "headers",
    "header",
    "url",
    "method",
}
# Left over, any of these means that the request would not be the one that the step describes.
_UNREAD = re.compile(
    r"\b(?:wrong|invalid|incorrect|expired|locked|disabled|without|missing|empty|too|longer|exceed\w*|malformed|duplicate"
    r"|twice|times|wait|concurrent\w*|parallel|another|other|different|not|no|except|negative|special|click|attach\w*|(?:upper|lower)\s?case|after (?:log|sign)\w* ?out)\b"
    r"|错误|无效|非法|过期|锁定|禁用|缺少|为空|超长|超过|过长|重复|[两三多]次|等待|并发|其他|另一|不|未|负数|特殊|点击|大写|小写|(?:退出|登出|注销)(?:登录)?之?后|第[一二三四五]"
    rf"|(?<![A-Za-z0-9_-])\d+(?![A-Za-z0-9])|{LITERAL}|[{{}}=]",
    re.IGNORECASE,
)


@dataclass
class Intent:
    wording: str = ""  # what no pattern took
    method: str = ""
    url: str = ""
    flags: set[str] = field(default_factory=set)
    query: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = None
    values: dict[str, Any] = field(default_factory=dict)  # whose place depends on the operation
    spoilt: dict[str, str] = field(default_factory=dict)  # field: wrong, empty or missing
    loose: list[Any] = field(default_factory=list)  # quoted or numeric, with no name
    curl: Request | None = None

    @property
    def is_negative(self) -> bool:
        """Whether the step sets out to be refused."""
        meant = {"anonymous", "bad_token", "wrong_method", "unknown_path", "absent", "no_body"}
        return bool(self.spoilt or self.flags & meant)


class _Reader:
    def __init__(self, step: str) -> None:
        self.prose = Prose(step)
        self.rest = self.prose.text

    def take(self, pattern: str, flags: int = re.IGNORECASE) -> list[re.Match[str]]:
        found = list(re.finditer(pattern, self.rest, flags))
        self.rest = re.sub(pattern, " ", self.rest, flags=flags)
        return found


def stated_values(text: str) -> Iterator[tuple[str, Any]]:
    """Every name with a value, read generously, to find the secrets in a text."""
    reader = _Reader(text)
    yield from _table(reader).items()
    yield from _account(reader).items()
    for pattern in (_HEADER, *_PAIRS):
        for found in reader.take(pattern):
            yield reader.prose.string(found[1]), reader.prose.string(found[2])


def _table(reader: _Reader) -> dict[str, Any]:
    """A Gherkin table: a row of names and one of values, or a name and a value in each row."""
    rows = [
        [cell.strip() for cell in row[1].split("|")] for row in reader.take(r"(?m)^[ \t]*\|(.*)\|[ \t]*$")
    ]
    rows = rows[1:] if rows and rows[0][-1].lower() in ("value", "值") else rows
    # Two by two could be either, unless the second name gives it away.
    headed = len(rows) == 2 and not (len(rows[1]) == 2 and is_secret_name(rows[1][0]))
    pairs = list(zip(*rows, strict=False)) if headed else rows
    if any(len(pair) != 2 for pair in pairs):
        raise NotUnderstood("a table with several rows of values")
    return {reader.prose.string(name): reader.prose.value(value) for name, value in pairs}


def _account(reader: _Reader) -> dict[str, Any]:
    if not re.search(_LOGS_IN, reader.rest, re.I):
        return {}
    for found in reader.take(_ACCOUNT):
        return dict(zip(("username", "password"), filter(None, found.groups()), strict=True))
    named = reader.take(IDENTITY)
    return {"username": named[0][1] or named[0][2]} if named else {}


def read_step(step: str) -> Intent:
    if (command := re.search(r"\bcurl\s[^`]*", step)) and (read := read_curl(command[0], "").exchanges):
        return Intent(method=read[0].request.method, url=read[0].request.url, curl=read[0].request)
    reader, intent = _Reader(step), Intent()
    _read_address(reader, intent)
    intent.values = _table(reader) | _account(reader)
    reader.take(_SAYS_NOTHING)
    refers_back = bool(reader.take(_EARLIER))
    intent.headers = {found[1]: reader.prose.string(found[2]) for found in reader.take(_HEADER, 0)}
    for found in reader.take(_NAMED_HEADER):
        intent.headers[found[1] or found[3]] = reader.prose.string(found[2] or found[4])
    _read_json(reader, intent)
    if intent.headers:
        reader.take(r"\b(?:set|add)\b|\bheaders?\b(?! endpoint)|(?:设置|添加)?请求头中?(?:添加|加上|设置)?")
    _read_values(reader, intent)
    for found in reader.take(rf"{LITERAL}|(?<![A-Za-z0-9_-])\d+(?![A-Za-z0-9次秒个])(?! (?:times|seconds))"):
        intent.loose.append(reader.prose.value(found[0]))
    if unread := _UNREAD.search(reader.rest):
        raise NotUnderstood(f'"{reader.prose.restore(unread[0])}" in the step "{step}"')
    intent.wording = reader.rest + " that" * refers_back
    return intent


def _read_address(reader: _Reader, intent: Intent) -> None:
    for found in re.finditer(LITERAL, reader.rest):  # as in: I send a GET request to "/users"
        text = reader.prose.string(found[0])
        if re.fullmatch(rf"(?:(?:{_METHOD}) )?{_URL}", text) and not re.search(_URL, reader.rest):
            reader.rest = reader.rest.replace(found[0], f" {text} ")
    if address := re.search(_URL, reader.rest):
        url = re.sub(
            r"(?<=[A-Za-z0-9_}>/])(?:接口|请求|获取|查询|并|时)[^/=]*$|(?<!\.)[.:：]$", "", address[0]
        )
        before, after = reader.rest[: address.start()], reader.rest[address.start() + len(url) :]
        reader.rest = f"{before} \x01 {after}"
        intent.url, _, query = url.partition("?")
        intent.query = grouped(query)
        if re.search(rf"(?:{_METHOD})\s+{_URL}", after):
            raise NotUnderstood("two requests in one step")
    named = reader.take(rf"(?<![A-Za-z])({_METHOD})(?:ing|s)?(?![A-Za-z])", 0) or reader.take(
        rf"(?<![A-Za-z])({_METHOD})\s*(?=\x01|request|method|请求|方法|方式)"
    )
    if len({found[1].upper() for found in named}) > 1:
        raise NotUnderstood("two methods in one step")
    intent.method = named[0][1].upper() if named else ""
    reader.rest = reader.rest.replace("\x01", " ")


def grouped(query: str) -> dict[str, Any]:
    found: dict[str, list[str]] = {}
    for name, value in parse_qsl(query, keep_blank_values=True):
        found.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()}


def _read_json(reader: _Reader, intent: Intent) -> None:
    label = r"(?:(headers?|请求头)|(params|parameters|参数)|(body|json|payload|请求体))?\s*(?:[:：=]|为|是|is|of)?\s*"
    for found in re.finditer(rf"{label}({LITERAL})", reader.rest, re.I):
        value, named = reader.prose.value(found[4]), re.search(rf"{KEY}\s*=$", reader.rest[: found.start(4)])
        if isinstance(value, dict) and found[1]:
            intent.headers |= {name: str(item) for name, item in value.items()}
        elif isinstance(value, dict) and found[2]:
            intent.values |= value
        elif found[3] or (isinstance(value, dict | list) and not named):
            intent.body = value
        else:
            continue
        reader.rest = reader.rest.replace(found[0], " ")


def _read_values(reader: _Reader, intent: Intent) -> None:
    reader.take(rf"\b(?:{'|'.join(_LABELS)})\s*[:：]")
    reader.take(r"(?:正确|有效|合法)的?|\b(?:correct|valid|right)\s")
    # "wrong password abc" names its own wrong value.
    reader.take(
        rf"(?:\b(?:wrong|incorrect|invalid)\s|错误的?)(?=\s*{KEY}\s*(?:[=:：]|{LITERAL})|\s*(?:{_TERM})\s*[A-Za-z0-9])"
    )
    _read_pairs(reader, intent, rf"({KEY})=({_VALUE})")  # first, since a value may be any word
    intent.flags = {flag for flag, pattern in _FLAGS.items() if reader.take(pattern)}
    for how in ("empty", "wrong", "missing"):
        for found in reader.take(_SPOILT[how]):
            intent.spoilt[next(filter(None, found.groups()))] = how
    for pattern in _PAIRS:
        _read_pairs(reader, intent, pattern)


def _read_pairs(reader: _Reader, intent: Intent, pattern: str) -> None:
    for found in reader.take(pattern):
        key = reader.prose.string(found[1]).replace(" ", "")
        intent.values["name" if key in ("named", "called") else key] = reader.prose.value(found[2])
