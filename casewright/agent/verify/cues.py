"""The rules in one clause, from the words that it holds. A clause with words left over gives none."""

import re
from dataclasses import replace
from typing import Any

from casewright.agent.verify.rules import Rule
from casewright.prose import LITERAL, Prose

FILE = r"(?<![A-Za-z0-9_./\\-])(?:[A-Za-z0-9_.-]+[/\\])*[A-Za-z0-9_-][A-Za-z0-9_.-]*\.(?:py|txt|csv|tsv|jsonl?|md|log|html?|xml|ya?ml|toml|ini|cfg|out|xlsx|png|pdf|zip|db|sh|lock)(?![A-Za-z0-9_]|\.\w)"
_NUMBER = r"(?<![A-Za-z0-9_.])(-?\d+(?:\.\d+)?|zero|one|two|three|four|five|ten|[零一两二三四五十])(?![A-Za-z0-9_]|\.\d)"
_SPELT = dict(zip("zero one two three four five ten 零 一 两 二 三 四 五 十".split(), (0, 1, 2, 3, 4, 5, 10, 0, 1, 2, 2, 3, 4, 5, 10), strict=True))  # fmt: skip # noqa: SIM905
_SIGNS = {
    r"at least|no (?:less|fewer) than|>=|不少于|不小于|不低于|至少|大于等于": ">=",
    r"at most|(?:no|not take) (?:more|longer) than|not exceed|<=|不[能得要]?超过|不大于|最多|小于等于": "<=",
    r"(?:more|greater|longer) than|\bover\b|\babove\b|>|大于|超过|多于": ">",
    r"(?:less|fewer) than|\bunder\b|\bbelow\b|\bwithin\b|<|小于|少于|[以之]?内(?!容)": "<",
}
NEGATION = r"\b(?:not|no|never|without|nothing|none|neither|nor|absent|cannot|free of)\b|n['’]t\b|\bnon-?(?=zero|empty)|不|没|无|未|非|勿|禁止"
_STDERR = r"std ?err|standard error|error (?:stream|output)|标准错误(?:输出|流)?|错误(?:输出|流)"
_STDOUT = r"std ?out|standard output|标准输出"
PRINTS = r"\b(?:print|output|say|show|display|mention|contain|includ|appear|log|report|emit|echo|writ|wrote|see|has|have|there)[a-z]*|输出|打印|显示|包含|包括|含有?|出现|提示|看到|写[入有着了到]?|有"
_EXIT = r"\b(?:exit|return|status)[ _-]?(?:code|status)|\bexit[a-z]*|\breturns?\b|\brc\b|退出码|返回码|退出状态码?|返回值|状态码|退出|返回"
_FINE = r"\b(?:succe[a-z]+|clean(?:ly)?|normally|fine|ok|works?)\b|成功|正常|顺利|跑通"
_BAD = r"\b(?:fail[a-z]*|crash[a-z]*|abort[a-z]*|raises?|throws?|(?:an? |any )?(?:errors?|exceptions?))\b|失败|报错|崩溃|抛出?|报(?= ?[A-Z])|出错|异常|错误"
_MEASURED = r"\b(?:finish|complet|end|take|took|run|done|terminat|stop)[a-z]*|完成|结束|跑完|耗时|用时|运行时间|执行时间|完毕|运行|执行"
_SMALL = re.compile(
    r"\b(?:it|its|the|an?|that|this|to|is|are|was|were|be|been|gets?|should|must|will|does|do|did|with|of|in|on|at|into|inside|from|and|then|also"
    r"|script|program|process|command|file|text|string|words?|message|value|field|key|content|contents|json|code|status|equals?|set|anything|any"
    r"|anywhere|somewhere|actually|really|still|afterwards|finally|result|resulting|generated|console|terminal|screen|we|i|you|expected|needs?|to be|all|line|time|total|s|as|both|version|just|indeed|there)\b"
    r"|脚本|程序|进程|命令|文件|内容|文本|字符串|字样|字段|信息|结果|控制台|终端|应[该当]?|必须|需要|要求?|等于|任何|是否|确实|仍然|最终|里面|其中|可以|版本号?|真的|正好|这个|这句话?|一行"
    r"|[它其的了是为中里在上内会能得被以值都也还有并且时后个]|[\s,.:：!！?？=()（）'’-]",
    re.IGNORECASE,
)


class Clause:
    """Each cue that is found is taken out, so that what no cue explains is left."""

    def __init__(self, text: str, prose: Prose) -> None:
        self.rest, self.prose = text, prose

    def take(self, pattern: str, flags: int = re.IGNORECASE) -> list[str]:
        found = [match[match.lastindex or 0] for match in re.finditer(pattern, self.rest, flags)]
        self.rest = re.sub(" +", " ", re.sub(pattern, " ", self.rest, flags=flags))
        return found

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.rest, re.IGNORECASE))

    def number(self, suffix: str = "") -> float | None:
        if not (found := re.search(_NUMBER + suffix, self.rest, re.IGNORECASE)):
            return None
        self.rest = self.rest.replace(found[0], " ", 1)
        value = _SPELT.get(found[1].lower(), self.prose.value(found[1]))
        return value if isinstance(value, int | float) else float(value)

    def sign(self) -> str:
        return next((sign for pattern, sign in _SIGNS.items() if self.take(pattern)), "")

    def negated(self) -> bool:
        return len(self.take(NEGATION)) % 2 == 1

    @property
    def is_spent(self) -> bool:
        return not _SMALL.sub("", self.rest)

    def values(self) -> list[Any]:
        """What is quoted; else a number, or what stands where a text would."""
        if quoted := self.take(LITERAL):
            return [self.prose.string(piece) for piece in quoted]
        frame = r"(?:\b(?:prints?|says|contains?|includes?|is|be|with|shows?|mentions?|outputs?|equals?|reports?|print|say|gives?)\s|[含有现是为印示出于以括]\s*|[:：=]\s*)"
        ending = r"(?=\s*(?:$|\b(?:on|to|in|into|anywhere)\b|[^\x00-\x7f]))"
        bare = re.search(
            rf"{frame}(?:the (?:text|words?|string|line) |(?:the )?version )?((?!(?:the|an?|any|anything|nothing|something|empty|blank|valid|no|not|its|be|is|with|to|in|into|on|of|at|as|for|from)\b)[A-Za-z0-9][ -~]*?)\.?{ending}",
            self.rest,
            re.I,
        )
        bare = bare or re.search(r"(?:包含|出现|打印|显示|[有是为])[\s:：]+([^\x00-\x7f]+)$", self.rest)
        # With no space before it, Chinese may be a description, whose absence would prove nothing.
        if not (bare or self.has(NEGATION)):
            bare = re.search(
                r"(?:包含|含有|出现|打印出?|显示|[要该应中里面]有)了?((?:(?![的空内行个])[\u4e00-\u9fff]){2,10})$",
                self.rest.strip(),
            )
            self.rest = self.rest.strip() if bare else self.rest
        # An error's name or a word in capitals can only be text to look for.
        bare = bare or re.search(
            r"(?<![A-Za-z])([A-Z]\w+(?:Error|Exception|Warning)|(?!JSON)[A-Z]{3,})(?![A-Za-z])", self.rest
        )
        if not bare or re.search(
            r"\b(?:correct|valid|right|expected|twice|times|once|before|after|or|only|same)\b", bare[1]
        ):
            return []
        self.rest = self.rest[: bare.start(1)] + self.rest[bare.end(1) :]
        return [self.prose.value(bare[1].strip())]


def rules_in(text: str, prose: Prose, source: str, script: str) -> list[Rule]:
    """`source` is what the clause before was about, and `script` what was run."""
    if (
        (rules := _one_kind(text, prose, source, script))
        or len(text) > 200
        or re.search(NEGATION, text, re.I)
    ):
        return rules
    # "It prints "ok" in under 2 seconds" is two clauses with no word between them.
    for cut in re.finditer(r" (?=with|in |within|under|after|before)|(?<=秒内)|(?<=[成束出])[后时]", text):
        first, second = (
            _one_kind(part, prose, source, script) for part in (text[: cut.start()], text[cut.end() :])
        )
        if (
            first
            and second
            and first[0].kind != second[0].kind
            and {first[0].kind, second[0].kind} & {"duration", "exit_code"}
        ):
            return first + second
    return []


def _one_kind(text: str, prose: Prose, source: str, script: str) -> list[Rule]:
    for reader in (_duration, _tests, _exit_code, _existence, _json, _text, _outcome):
        clause = Clause(text.replace(script, " ") if script else text, prose)
        named = _source(clause, source)
        if (rules := reader(clause, named)) and clause.is_spent:
            return rules
    return []


def _source(clause: Clause, earlier: str) -> str:
    files = clause.take(FILE, re.ASCII)
    for piece in () if files else re.findall(LITERAL, clause.rest):
        is_subject = not re.search(rf"(?:{PRINTS})\s*{piece}", clause.rest, re.I) or clause.has(
            r"creat|generat|生成"
        )
        if is_subject and re.fullmatch(
            FILE.replace("A-Za-z0-9_", r"\w "), name := clause.prose.string(piece)
        ):
            files, clause.rest = [name], clause.rest.replace(piece, " ")
    if len(files) > 1:
        clause.rest += " ".join(files)  # which is what is unclear
    if files:
        return files[0]
    if clause.take(_STDERR):
        return "stderr"
    return (
        "stdout" if clause.take(_STDOUT) else "output" if clause.has(r"output|print|输出|打印") else earlier
    )


def _duration(clause: Clause, _: str) -> list[Rule]:
    for unit, factor in (
        (r"ms\b|milliseconds?|毫秒", 0.001),
        (r"s\b|sec(?:ond)?s?\b|秒钟?", 1),
        (r"min(?:ute)?s?\b|分钟", 60),
    ):
        clause.rest = re.sub(
            rf"(?<=\d)({unit})", r" \1", re.sub(r"\b(?:a|an) (?=second|minute)", "1 ", clause.rest)
        )
        if (amount := clause.number(rf"\s*(?:{unit})")) is not None and (
            sign := clause.sign() or "<" * clause.has(r"\bin\b")
        ):
            clause.take(_MEASURED)
            fine = [Rule("exit_code", 0)] * bool(clause.take(_FINE))
            return [Rule("duration", amount * factor, sign=sign), *fine]
    return []


def _tests(clause: Clause, _: str) -> list[Rule]:
    subject = clause.take(
        r"\b(?:tests?|cases?|suite|they|them|every(?:thing)?|each)\b|测试|用例|全部|所有|全都?"
    )
    for field, pattern in (
        ("passed", r"\b(?:pass(?:es|ed|ing)?|green)\b|通过"),
        ("failed", r"\b(?:fail(?:s|ed|ing|ures?)?)\b|失败"),
        ("skipped", r"\bskipped\b|跳过"),
    ):
        if (subject or field == "passed" or clause.has(_NUMBER)) and clause.take(pattern):
            sign, none = clause.sign() or "==", bool(clause.take(r"\b(?:no|none)\b|没有|无"))
            clause.take(r"\b(?:exactly|there)\b|恰好|正好|[条项]")
            if (count := clause.number()) is not None:
                return [Rule("tests", count, field=field, sign=sign)]
            if field == "skipped" or (none and field == "passed"):
                return [Rule("tests", 0, field=field, sign="==" if none else ">")]
            return [Rule("tests", negated=(clause.negated() != none) != (field == "failed"))]
    return []


def _exit_code(clause: Clause, _: str) -> list[Rule]:
    if not clause.take(_EXIT):
        return []
    sign, negated = clause.sign(), clause.negated()
    failing = clause.take(_BAD)
    clause.take(f"{_FINE}|{_MEASURED}")
    if (code := clause.number()) is None or (sign and negated) or (failing and (code == 0) != negated):
        return []
    return [Rule("exit_code", code, sign=sign or ("!=" if negated else "=="))]


def _existence(clause: Clause, source: str) -> list[Rule]:
    if source in ("output", "stdout", "stderr"):
        return []
    made = clause.take(
        r"\b(?:creat|generat|produc|writ|wrote|sav|export)[a-z]*|生成|创建|产生|写出|导出|新建"
    )
    if not (made or clause.take(r"\b(?:exists?|present|there|left)\b|存在")):
        return []
    clause.take(rf"{_FINE}|\b(?:called|named)\b|已经?|名为|一个")
    negated = clause.negated()
    return [Rule("written" if made and not negated else "exists", source=source, negated=negated)]


def _json(clause: Clause, source: str) -> list[Rule]:
    # A value can be found only in valid JSON.
    clause.rest = re.sub(r"(?i)(?:is )?valid json (?:with|where)", "json", clause.rest)
    if clause.has(r"(?:valid|合法的?|有效的?)\s*json|json\s*格式"):
        return []
    is_json = source.endswith(".json") or clause.has(r"json|\bfield\b|\bkey\b|字段")
    if clause.has(r"contain|includ|包含") or not (is_json or source in ("output", "stdout")):
        return []
    sign, negated = clause.sign(), clause.negated()
    clause.take(r"\b(?:output|printed|prints|returned|has|reports?|shows?|whose|where)\b|输出|打印|返回")
    clause.take(r"\b(?:the|json|field|key|value)\b")
    name = rf"((?<![A-Za-z])(?!(?:it|that|is|be|in|of|an?|line|should|must|with|there|result|code|content)\b(?![.\[]\w))[A-Za-z_][A-Za-z0-9_.\[\]]*|{LITERAL})"
    link = r"(?:\s|\b(?:in|of|is|be|to|equals?|should|must|set)\b|[=:：]|字段|的值|应该?|等于|[是为])+"
    if not (
        found := re.search(
            rf"{name}{link}({LITERAL}|-?\d+(?:\.\d+)?|[A-Za-z]+)(?=[\s.]*(?:$|in\b|[^\x00-\x7f]))",
            clause.rest,
        )
    ):
        return []
    # With no word of JSON, only "name is value" is clear enough.
    if (
        not (is_json or sign or re.search(r"\b(?:is|be|equals)\b|[=为是]|等于", found[0]))
        or re.fullmatch(PRINTS, found[1])
        or (sign and negated)
    ):
        return []
    clause.rest = clause.rest.replace(found[0], " ")
    value = clause.prose.value(found[2])
    is_word = isinstance(value, str) and not clause.prose.is_literal(found[2])
    if is_word and (not is_json or negated or value in ("empty", "correct", "valid", "present")):
        return []
    return [
        Rule(
            "json",
            value,
            source,
            sign=sign or ("!=" if negated else "=="),
            field=clause.prose.string(found[1]),
        )
    ]


def _text(clause: Clause, source: str) -> list[Rule]:
    shapes = {
        "regex": r"\b(?:match[a-z]*|regexp?|regular expression|pattern)\b|匹配|正则(?:表达式)?|符合",
        "last_line": r"\b(?:last|final) line\b|最后一行|末行",
        "first_line": r"\bfirst line\b|第一行|首行",
        "ends": r"\bend(?:s|ing)?(?= with| in)|结尾",
        "starts": r"\b(?:starts?|begins?)(?= with)|开头",
        "equals": r"\bexactly\b|完全等于|恰好|正好|只有|只(?=输出|打印)",
    }
    if not (clause.has(LITERAL) or clause.has(shapes["last_line"])) and clause.has(
        rf"{_NUMBER}\s*(?:lines|行)"
    ):
        clause.take(rf"{PRINTS}|\bexactly\b|一?共|恰好|正好")
        sign = clause.sign() or "=="
        return [Rule("lines", clause.number(r"\s*(?:lines|行)"), source, sign=sign)]
    kinds = [kind for kind, pattern in shapes.items() if clause.take(pattern)]
    loosely = clause.has(r"contain|includ|包含")
    is_whole = not loosely and clause.has(
        r"(?:output|content|result)s? (?:is|equals|should be|must be)|(?:输出|内容|结果)(?:结果)?应?该?(?:[为是]|等于)"
    )
    speaks = is_whole or clause.has(PRINTS) or source not in ("output", "stdout") or clause.has(LITERAL)
    if clause.take(r"\btraceback\b|\bstack ?trace\b|堆栈"):
        values: list[Any] = ["Traceback (most recent call last)"]
    else:
        values = clause.values() if speaks or kinds else []
    clause.take(PRINTS)
    empty, negated = bool(clause.take(r"\b(?:empty|silent|blank)\b|空白?")), clause.negated()
    if not values:
        said_nothing = negated and not empty and speaks and not kinds
        return [Rule("empty", source=source, negated=negated and empty)] if empty or said_nothing else []
    clause.take(r"\bboth\b|[和及与、]|同时" if not negated else r"\b(?:or|either)\b|[或和、]者?")
    kinds = [kind for kind in kinds if kind != "equals" or len(kinds) == 1]
    if len(kinds) > 1 or empty or (kinds and loosely and kinds[0].endswith("line")):
        return []
    kind: Any = kinds[0] if kinds else "equals" if is_whole else "contains"
    return [Rule(kind, value, source, negated) for value in values]


def _outcome(clause: Clause, source: str) -> list[Rule]:
    if clause.take(r"\b(?:still (?:running|alive|up)|(?:keeps|is) running|stays up)\b|[仍还]在运行|保持运行"):
        return [Rule("running", negated=clause.negated())]
    if clause.take(r"\bhang[a-z]*|\btim(?:es?|ing) out|卡住|卡死|挂起|超时"):
        clause.take(_MEASURED)
        return [Rule("exit_code", -255, sign=">=")] if clause.negated() else []
    if re.fullmatch(
        r"(?:it )?(?:finish|complete|end|terminate)e?s?|能?(?:跑完|结束|执行完毕?)", clause.rest.strip()
    ):
        clause.rest = ""
        return [Rule("exit_code", -255, sign=">=")]
    names = clause.take(r"(?<![A-Za-z])[A-Z]\w+(?:Error|Exception)", re.ASCII) or [
        clause.prose.string(it) for it in clause.take(LITERAL)
    ]
    bad, fine = clause.take(_BAD), clause.take(_FINE)
    clause.take(f"{_EXIT}|{_MEASURED}")
    negated = clause.negated()
    if bad and not negated and not fine:
        return [Rule("exit_code", 0, sign="!="), *(Rule("contains", name, "stderr") for name in names)]
    if names or not (bad or fine) or source not in ("output", "stdout", "stderr"):
        return [Rule("contains", name, "stderr", negated=True) for name in names if bad and negated]
    clause.take(PRINTS)
    rule = Rule("clean") if bad else Rule("exit_code", 0)
    return [replace(rule, sign="!=") if negated and not bad else rule]
