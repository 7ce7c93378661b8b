"""An expected result as assertions. Each clause becomes one, or is handed back as not understood."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from casewright.chains.api.manual.glossary import field_names
from casewright.chains.api.manual.intent import KEY
from casewright.chains.api.values import source
from casewright.chains.prose import LITERAL, Prose

_PHRASE = "|".join(status.phrase for status in HTTPStatus) + "|Unprocessable Entity|错误|成功"
_STATUS_NAME = (
    r"(?:(?:http|response|响应|返回的?)\s*)*(?:status(?:[ _]code)?|response code|状态码|响应码)|http"
)
_IS = r"(?:is equal to|equals?(?: to)?|is|be|are|of|==?|:|：|等于|的?值?[为是]|变为|返回)"
_IS_NOT = r"(?:is not|isn't|not be|not equal(?: to)?|!=|不等于|不为|不是)"
_HAS = r"(?:contains?|containing|includes?|including|ha(?:s|ve)|mentions?|中?(?:包含|含有|包括|带有|有|存在))"
_HAS_NOT = rf"(?:not {_HAS}|ha(?:s|ve) no|contains? no|中?(?:不包含|不含有?|不包括|没有|不存在|不返回))"
_SAYS = (
    r"(?:(?:returns? |shows? |with )?(?:an? )?(?:error )?message|says|shows|displays|提示(?:信息)?|显示|报错)"
)
_REPLY = r"(?:(?:json |http )?(?:response|reply|result|body|text|it)(?: body| json| text)?|(?:接口|系统|服务器?)?(?:响应|返回)(?:体|内容|结果|数据|值|报文)?|结果|接口|系统)"
_FIELD = rf"(?:(?:{_REPLY}(?:'s|中的|中|里的?|的)?|returned|json)\s*(?=\S)(?<![a-z]))?(?:fields? |字段\s*)?(?:\$\.)?(?P<field>{KEY}|{LITERAL})\s*(?:field|value|字段)?(?: in {_REPLY})?"
_HEADER = rf"(?:(?:response )?header |响应头中?的?\s*)(?P<header>[\w-]+|{LITERAL})|(?P<header2>[\w-]+|{LITERAL})\s*(?:(?:response )?header|响应头|头)|(?P<header3>content-type|location|set-cookie)"
_ONE_VALUE = rf"(?P<value>{LITERAL}|[^\s\ue000-\uf8ff]+)"
_EXACT_VALUE = rf"(?P<value>{LITERAL}|[!-~]+|(?<=[\s:：])[^\s\ue000-\uf8ff]+)"
_NAMES = rf"(?P<names>(?:{KEY}|{LITERAL})(?:\x01(?:{KEY}|{LITERAL}))*)"
_ORDER = {
    r"is at least|at least|>=|≥|不少于|不小于|大于等于|至少为?": ">=",
    r"is at most|at most|<=|≤|不超过|不大于|小于等于|最多为?": "<=",
    r"(?:is |be )?(?:greater|more) than|>|大于|超过": ">",
    r"(?:is |be )?(?:less than|under|below)|within|<|小于|少于|低于": "<",
}
_COMPARED = f"(?P<order>{'|'.join(_ORDER)})"
_TYPES = {
    r"list|array|列表|数组": "list",
    r"object|dict|对象": "dict",
    r"string|字符串": "str",
    r"integer|int|整数|整型": "int",
    r"number|数字|数值": "(int, float)",
    r"boolean|bool|布尔值?": "bool",
}
_DOING = r"(?:request|call|operation|login|response|it|(?!(?:not?|never|nothing|none|neither|cannot)\b)\b[a-z]+\b|请求|接口|调用|操作|响应|返回|登[录陆出]|注册|认证|鉴权|校验|验证|创建|新建|新增|添加|删除|修改|更新|查询|获取|提交|保存|上传|下单|退出)"
_FILLER = re.compile(
    r"^(?:(?:then|and|but|expects?|expected:?|verify(?: that)?|check(?: that)?|i|we|you|get|receive|see)\s+|预期|期望|验证(?![失成码])|并且?|且|同时|但是?)+"
    r"|\b(?:the|should|must|will|does|still|now|also|exactly)\s+|(?<![响对])应(?:该|当)?|必须|仍然?|[.!！]$",
    re.IGNORECASE,
)
_BREAK = re.compile(
    r"[,，;；。\n()（）]|\.\s|\s(?:and|but|(?<!responds )(?<!respond )with(?= (?:an? |the )?(?:status|http|code|error|message|body|\d)))\s|并且|且|并(?=[返提包显])|、",
    re.I,
)
_LISTED = re.compile(
    rf"{_HAS}\s*(?:the )?(?:fields? |字段\s*)?(?:{KEY}|{LITERAL})(?:\s*(?:,? and |[,，、和及与])\s*(?:{KEY}|{LITERAL})(?=\s*(?:$|[,，、和及与;；。\n]|\.(?!\w)|and |fields?|等?字段)))+",
    re.I,
)
# An adjective is a judgement, and no value to compare with.
_VAGUE = re.compile(
    r"(?:in)?correct|(?:in)?valid|right|present|returned|shown|updated|unchanged|same|set|sorted|unique|.*(?:正确|正常|一致|相同|对应|的|信息|数据|列表|详情).*",
    re.I,
)


@dataclass
class Checks:
    """`known` turns a stated value, under its field's name, into one that may stand in a test."""

    response: str
    known: Callable[[str, Any], Any]
    lines: list[str] = field(default_factory=list)
    statuses: list[int] = field(default_factory=list)
    verdict: str = ""  # succeeded or refused
    needs_success: bool = False
    unread: list[str] = field(default_factory=list)

    def read(self, expected: str) -> None:
        self.prose = Prose(expected)
        text = _LISTED.sub(
            lambda found: re.sub(r"\s*(?:,? and |[,，、和及与])\s*", "\x01", found[0]), self.prose.text
        )
        self.subject = ""
        for clause in filter(None, map(str.strip, _BREAK.split(text))):
            plain = _FILLER.sub("", re.sub(r"^(?:[-*•]|\d{1,2}[.、)])\s+", "", clause)).strip()
            first, that, second = plain.partition(" that ")
            if plain and not (
                self._clause(plain)
                or (that and self._clause(first) and self._clause(f"{self.subject} {second}"))
            ):
                self.unread.append(self.prose.restore(clause.replace("\x01", ", ")))

    def _clause(self, clause: str) -> bool:
        for pattern, build in _RULES:
            if (found := pattern.fullmatch(clause)) and (lines := build(self, found)) is not None:
                self.lines += lines
                return True
        return False

    def status(self, found: re.Match[str]) -> list[str]:
        codes = re.findall(r"[1-5](?:\d\d|xx)", found["codes"].lower())
        self.statuses += [int(code.replace("x", "0")) for code in codes]
        actual = f"{self.response}.status_code"
        if "x" in codes[0]:
            test = f"{codes[0][0]}00 <= {actual} < {int(codes[0][0]) + 1}00"
        else:
            test = f"{actual} == {codes[0]}" if len(codes) == 1 else f"{actual} in ({', '.join(codes)})"
        self.lines.insert(0, f"assert {test}, {self.response}.text")
        return []

    def phrase(self, found: re.Match[str]) -> list[str] | None:
        code = next(
            (s.value for s in HTTPStatus if s.phrase.lower() == found["phrase"].lower() and s >= 400), None
        )
        return (
            [] if code in self.statuses else None if code is None else [] if self._clause(str(code)) else None
        )

    def outcome(self, found: re.Match[str]) -> list[str]:
        self.verdict = "refused" if found.groupdict().get("bad") else "succeeded"
        return []

    def field(self, name: str) -> str:
        self.subject = name
        paths = field_names(re.sub(r"\[(\d+)\]", r".\1", self.prose.string(name)).removeprefix("$."))
        return f"field({self.response}, {', '.join(map(repr, paths))})"

    def target(self, found: re.Match[str]) -> tuple[str, str]:
        """The name of the header or field that the clause is about, and the code that gets it."""
        groups = found.groupdict()
        if header := groups.get("header") or groups.get("header2") or groups.get("header3"):
            return header, f"{self.response}.headers.get({self.prose.string(header)!r}, '')"
        return self.prose.string(found["field"]), self.field(found["field"])

    def stated(self, name: str, piece: str) -> str | None:
        if not self.prose.is_literal(piece) and _VAGUE.fullmatch(piece):
            return None
        return source(self.known(name, self.prose.value(piece)))

    def equals(self, found: re.Match[str]) -> list[str] | None:
        (name, actual), value, negated = (
            self.target(found),
            self.prose.value(found["value"]),
            bool(found["no"]),
        )
        # "is not created" would hold for any value.
        bare_word = isinstance(value, str) and not self.prose.is_literal(found["value"])
        if (wanted := self.stated(name, found["value"])) is None or (negated and bare_word):
            return None
        if re.fullmatch(_REPLY, name, re.I) and name not in ("result", "text"):
            actual = f"{self.response}.text.strip()" if isinstance(value, str) else f"{self.response}.json()"
        if name.lower() == "content-type" and ";" not in str(value):
            actual += ".partition(';')[0]"
        if value is None or isinstance(value, bool):
            return [f"assert {actual} is {'not ' * negated}{wanted}"]
        if isinstance(value, int | float):  # a bare 2 does not say whether it is a number or text
            return [f"assert {actual} {'not ' * negated}in ({wanted}, {found['value']!r})"]
        return [f"assert {actual} {'!=' if negated else '=='} {wanted}"]

    def holds(self, found: re.Match[str]) -> list[str] | None:
        name, actual = self.target(found)
        if re.fullmatch(_REPLY, name, re.I) or self.stated(name, found["value"]) is None:
            return None
        wanted = source(self.known(name, self.prose.string(found["value"])))
        return [f"assert {wanted} {'not ' * bool(found['no'])}in str({actual})"]

    def filled(self, found: re.Match[str]) -> list[str]:
        return [f"assert {self.target(found)[1]} {'in' if found['empty'] else 'not in'} (None, '', [], {{}})"]

    def typed(self, found: re.Match[str]) -> list[str]:
        kind = next(kind for words, kind in _TYPES.items() if re.fullmatch(words, found["kind"], re.I))
        whole = not found["field"] or re.fullmatch(_REPLY, found["field"], re.I)
        actual = f"{self.response}.json()" if whole else self.target(found)[1]
        return [f"assert isinstance({actual}, {kind})"]

    def compared(self, found: re.Match[str]) -> list[str]:
        groups = found.groupdict()
        sign = next(
            (sign for words, sign in _ORDER.items() if re.fullmatch(words, groups["order"] or "", re.I)), "=="
        )
        if unit := groups.get("unit"):
            seconds = float(found["number"]) / (1000 if unit.lower().startswith(("m", "毫")) else 1)
            return [f"assert {self.response}.elapsed.total_seconds() {sign} {seconds:g}"]
        whole = re.fullmatch(_REPLY, found["field"], re.I)
        actual = f"{self.response}.json()" if whole else self.target(found)[1]
        return [
            f"assert {f'len({actual})' if groups.get('size') else actual} {sign} {float(found['number']):.15g}"
        ]

    def has_fields(self, found: re.Match[str]) -> list[str]:
        self.needs_success |= not re.search(
            r"err|message|msg|detail|code|错误|消息", self.prose.restore(found["names"]), re.I
        )
        getters = [self.field(name) for name in found["names"].split("\x01")]
        if found.groupdict().get("no"):
            return [
                f"with pytest.raises(AssertionError, match='no field'):\n    {getter}" for getter in getters
            ]
        return [f"assert {getter} is not None" for getter in getters]

    def has_header(self, found: re.Match[str]) -> list[str]:
        return [f"assert {self.target(found)[1]}"]

    def mentions(self, found: re.Match[str]) -> list[str] | None:
        lines, negated = [], bool(found.groupdict().get("no"))
        for piece in found["value"].split("\x01"):
            value = self.prose.value(piece)
            if isinstance(value, dict | list):
                lines.append(
                    f"assert {'not ' * negated}includes({self.response}.json(), {source(self.known('', value))})"
                )
            elif self.stated("", piece) is None or value == "":
                return None
            else:
                wanted = source(self.known("", self.prose.string(piece)))
                lines.append(f"assert {wanted} {'not ' * negated}in readable({self.response})")
        return lines

    def is_json(self, _: re.Match[str]) -> list[str]:
        return [f"assert isinstance({self.response}.json(), (dict, list))"]


_NUMBER = r"(?P<number>-?\d{1,15}(?:\.\d+)?)"
_RETURNS = (
    rf"(?:{_REPLY}\s*)?(?:{_IS}|ha(?:s|ve)|returns?|responds?(?: with)?|gives?|answers?|得到)?\s*(?:an? )?"
)
_TARGET = rf"(?:{_HEADER}|{_FIELD})"
_KIND = rf"(?:an? |一个)?(?:json\s*)?(?P<kind>{'|'.join(_TYPES)})(?:类型)?"
_RULES = [
    (re.compile(pattern, re.IGNORECASE), build)
    for pattern, build in [
        (rf"(?:server |api |request )?{_RETURNS}(?:(?:{_STATUS_NAME})\s*{_IS}?\s*)?(?P<codes>[1-5]xx|[1-5]\d\d(?:\s*(?:or|或者?|/)\s*[1-5]\d\d)*)\s*(?:{_PHRASE})?\s*(?:status(?: code)?|response|error|状态码)?(?: is returned)?", Checks.status),
        (rf"{_RETURNS}(?P<phrase>{_PHRASE})", Checks.phrase),
        (rf"(?:{_DOING}\s*){{0,2}}(?:(?:is |be |was )?(?:success(?:ful(?:ly)?)?|succeeds?|ok|accepted|created|deleted|updated)(?: successfully)?|成功|正常)", Checks.outcome),
        (rf"(?:{_DOING}\s*){{0,2}}(?P<bad>(?:is |be |was )?(?:fails?|failed|rejected|refused|denied)|失败|被拒绝|拒绝访问)", Checks.outcome),
        (rf"(?:response time|响应时间|耗时)\s*{_COMPARED}\s*{_NUMBER}\s*(?P<unit>ms|milliseconds?|s|seconds?|毫秒|秒)", Checks.compared),
        (rf"{_RETURNS}(?:valid |合法的?)?json\s*(?:格式|数据)*", Checks.is_json),
        (rf"(?:{_FIELD}\s*{_IS}|{_RETURNS})\s*{_KIND}", Checks.typed),
        (rf"{_TARGET}\s*(?:(?:is |be )?(?:not empty|non-?empty|not null)|not be (?:empty|null)|不能?为空|非空|(?P<empty>(?:is|be) (?:an )?empty(?: list| array)?|[为是]空(?:列表|数组)?))", Checks.filled),
        (rf"{_FIELD}\s*(?P<size>has|的?长度|length|数量|条数|中?有|包含)\s*(?:{_IS}|{_COMPARED})?\s*{_NUMBER}\s*(?:items?|entries|elements?|records?|[条个项](?:记录|数据|元素)?)", Checks.compared),
        (rf"{_FIELD}\s*(?P<size>的?长度|length)\s*(?:{_IS}|{_COMPARED})\s*{_NUMBER}", Checks.compared),
        (rf"{_FIELD}\s*{_COMPARED}\s*{_NUMBER}", Checks.compared),
        (rf"(?:{_REPLY}\s*)?{_HAS}\s*(?:an? )?(?:{_HEADER})", Checks.has_header),
        (rf"(?:{_REPLY}\s*)?(?:(?P<no>{_HAS_NOT})|{_HAS}|returns?|返回)\s*(?:an? )?(?:(?:fields?|keys?) |字段\s*){_NAMES}", Checks.has_fields),
        (rf"(?:{_REPLY}\s*)?(?:(?P<no>{_HAS_NOT})|{_HAS}|returns?|返回)\s*(?:an? )?{_NAMES}\s*(?:fields?|keys?|等?字段)", Checks.has_fields),
        (rf"(?:{_REPLY}\s*)?(?:{_HAS}|returns?|返回)\s*(?:an? (?!error)|(?=(?:token|令牌|id)$)){_NAMES}", Checks.has_fields),
        (rf"(?:an? )?{_NAMES}\s*(?:field|字段)?\s*(?:is present|is returned|exists?|存在)", Checks.has_fields),
        (rf"(?:{_REPLY}\s*)?(?:(?P<no>{_HAS_NOT})|{_HAS})\s*(?:text |文本|字符串)?[:：]?\s*(?P<value>[!-~\x01\ue000-\uf8ff]+|(?<=[\s:：])(?(no)(?!)|\S+))", Checks.mentions),
        (rf"{_TARGET}\s*(?:(?P<no>{_HAS_NOT})|{_HAS})\s*{_EXACT_VALUE}", Checks.holds),
        (rf"(?:{_REPLY}\s*)?{_SAYS}\s*[:：]?\s*(?P<value>{LITERAL}|[^\x00-\x7f为是不][^\s\ue000-\uf8ff]*)", Checks.mentions),
        (rf"{_RETURNS}(?:body\s*)?(?P<value>{LITERAL})", Checks.mentions),
        (rf"(?:{_REPLY}\s*(?:{_HAS}|returns?)\s*|returns? )?{_TARGET}\s*(?:(?P<no>{_IS_NOT})|(?<![a-z]){_IS}(?![a-z])|(?<=[a-z])[=:：为是]|等于)\s*{_ONE_VALUE}", Checks.equals),
    ]
]  # fmt: skip
