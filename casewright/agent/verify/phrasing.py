"""Questions and asides, rephrased as the plain "run X, check Y" that the other readers know."""

import re

from casewright.prose import LITERAL

RUN = r"\b(?:re-?run|run|execute|launch|invoke|call|start|kick off)\b(?![./\w])|运行|执行|启动|调用|跑"
_SCRIPT = r"[A-Za-z0-9_./\\-]+\.py(?![A-Za-z0-9])"
_ARGUMENTS = r"(?: (?:-?\d+(?! ?(?:秒|s\b|sec|个|行))|--?[a-z]\S*))*"
_REWRITES = [
    # 是不是 and 有没有 ask; they do not deny.
    (r"是不是|是否|能不能|能否|可不可以", ""),
    (r"有没有", "有"),
    (r"会不会", "会"),
    (r"(\w)不\1(?=[在过功确])", r"\1"),
    (r"[吗呢吧]?[？?！]|[吗呢吧]$", "。"),
    (r"\b(?:after|when|on|by) (?:running|executing|you run|I run)\b", "run"),
    (rf"({_SCRIPT}{_ARGUMENTS}) ?(?:之后|以后|完后|后|时)(?!台)", r"\1，"),
    (r"(?:跑|运行|执行)完(?= ?[A-Za-z])", "运行"),
    (r"[,;]? ?\b(?:please |can you |could you )?(?:run it|try it)(?: and (?:confirm|check|see|verify))?[.。]?$|[,;] ?(?:please )?(?:check|confirm|verify)(?: (?:it|that|this|please))?\.?$", ""),
    (r"[，,] ?(?:请|麻烦|帮我|帮忙|你)*(?:(?:跑|运行|执行|确认|验证|检查|看)(?:一下|一遍|下)?)+[看。]*$", ""),
    (r",? with an? (\d+)[ -]?(?:s|sec|second)s? time-?out|,? with a time-?out of (\d+) ?(?:s|sec|second)s?\b", r", check it finishes within \1\2 seconds,"),
    (r"超时(?:时间)?设?[置为成 ]*(\d+) ?秒|限时 ?(\d+) ?秒", r"确认 \1\2 秒内完成"),
    (r"(?<=\d) and (?=-?\d+(?: |,|$)(?!tests?|fail|pass|line|skip))", " "),
    (r"最后(?=[要应该会]{0,2}(?:输出|打印)(?!的?[一那]行))", "最后一行"),
    (r"(^|[。.] )(?:does|did|do|will|can|is)\b(?! not| you)", r"\1check"),
    (r"\bshows? up\b", "appears"),
    (r"(?<![.]py) without (?:any |an? )?(traceback|errors?|exceptions?)", r", with no \1"),
    (r"^python3? (?=\S+\.py)", ""),
    (rf"^(?:verify|check|confirm|make sure|ensure)(?: that)? ({LITERAL}) (?=(?:outputs|prints|exits|returns|succeeds|fails)\b)", r"run \1, check it "),
]  # fmt: skip


def rephrased(text: str) -> str:
    for old, new in _REWRITES:
        text = re.sub(old, new, text, flags=re.IGNORECASE)
    script = re.search(_SCRIPT + _ARGUMENTS, text)
    if not script or re.search(rf"{RUN}|pytest|python|{LITERAL}\s*$", text[: script.start()], re.IGNORECASE):
        return text
    rest = text[script.end() :]
    # "check.py should exit 0" needs it run; "check.py contains ..." is about the file.
    if re.match(
        r"\s*(?:(?:should|must|does not|doesn't) )?(?:contains?|exists?|has\b|is\b)|\s*(?:文件|[里中不应该])*(?:包含|存在|有)",
        rest,
    ):
        return text
    rest = re.sub(rf"^\s*(?:的|'s)?\s*(?:(?:{RUN})(?:一下|一遍|起来|完?之?后|时)?(?![完时]))?", " ", rest)
    return f"run {script[0]}, check {text[: script.start()]} {rest}"
