"""Finding where a program's output reports an error, or may do so."""

import regex

_NOUN = r"(?:error|exception|failure)s?"
_WORD = (
    rf"(?<![a-z])(?:{_NOUN}|fail(?:s|ed|ing)?|errored|fatal|critical|panic(?:ked)?|crash(?:e[sd])?|aborted)"
)
_CHINESE = r"(?:失败|异常|错误|报错|出错|崩溃)"
_MEASURE = r"[个条项次处行例]"
# Only a zero that stands alone is a count: "failed: 0 rows were saved" is a failure.
_END = r"(?=[ \t]*(?:$|[,;|)\]}，；。、）]|\.(?!\d))|[ \t]+(?!of )[^\W\d]+(?:[ \t]*[:=：]|[ \t]+\d))"
_NO_COUNT_FOLLOWS = r"(?![ \t]*[:=：]?[ \t]*[1-9]\d*(?!\d|[ \t]*[^\W\d]+\b(?![ \t]*[:=：\d])))"
_DENIALS = (
    rf"(?:(?<![\w.:=#-])0|\b(?:no|zero|without(?: any| an)?)) (?:\w+ )?{_NOUN}(?: or {_NOUN})?\b{_NO_COUNT_FOLLOWS}",
    # "worker 0 failed" counts nothing.
    r"(?:(?<=^[ \t]*|[(\[，]|[,;:|=.\]] |\b(?:and|with|\d+ \w+) )0|\b(?:no|none|nothing|zero))"
    rf" (?:\w+s |test |case )?(?:fail(?:ed|ing)?|errored|crashed)\b{_NO_COUNT_FOLLOWS}",
    rf"(?:{_WORD}(?:[ _]?count|_\w+| \w+s)?|{_CHINESE}(?:记录|用例)?(?:{_MEASURE}?数量?)?)"
    rf"""["']?[ \t]*[:=：为]?[ \t]*(?:0(?: ?{_MEASURE})?|无|\[\]|\{{\}}){_END}""",
    # As a field's value these deny it, while "Import failed: None" is an exception without a message.
    rf"""(?:{_WORD}["'] ?:|{_WORD}=|(?:errors|failures|exceptions):) ?(?:none|null|false|""|''){_END}""",
    rf"(?:没有?|无|未|零|(?<![\d.]|第 ?)0 ?{_MEASURE})(?:发现|出现|发生|检测到|见)?(?:任何|记录|用例|测试)?{_CHINESE}"
    rf"(?:或{_CHINESE})?(?![ \t]*[:=：]?[ \t]*[1-9])",
    r"\berror-free\b",
)
_FLAGS = regex.IGNORECASE | regex.MULTILINE
_DENIAL = regex.compile("|".join(_DENIALS), _FLAGS)
_CERTAIN = regex.compile(r"(?m)^Traceback \(|^\W{0,3}(?:\w*Error|ERROR|FATAL|error|错误)\b[\]:：]")
_POSSIBLE = regex.compile(
    rf"{_WORD}(?:count)?(?![a-z]|\.[a-z]{{2,5}}\b)|(?-i:(?:Error|Exception)(?![a-z]))|{_CHINESE}|无法|未能|不成功|未成功"
    r"|\b(?:cannot|can't|could not|couldn't|unable to|denied|refused|timed out|unsuccessful)\b",
    _FLAGS,
)


def certain_error(output: str) -> int | None:
    """The position of a traceback, or of a line that begins as an error message does."""
    return _first_undenied(_CERTAIN, output)


def possible_error(output: str) -> int | None:
    """The position of a word for trouble, unless it is denied or counted as zero."""
    return _first_undenied(_POSSIBLE, output)


def _first_undenied(pattern: "regex.Pattern[str]", output: str) -> int | None:
    for found in pattern.finditer(output):
        last = found.end() - 1
        nearby = _DENIAL.finditer(output, max(last - 60, 0), last + 200)
        if not any(denial.start() <= last < denial.end() for denial in nearby):
            return found.start()
    return None
