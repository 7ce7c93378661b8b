"""What an English or Chinese instruction settles by its wording alone. The rest is the model's to judge."""

import re

_RUN = (
    r"\b(?:(?:re-?)?run(?:s|ning)?|execut(?:e[sd]?|ing|ion)|launch)\b"
    r"|运行|執行|执行|運行|跑"
)
_NEGATED_RUN = re.compile(
    rf"(?:\b(?:not|never|without|no|skip|dont|avoid)\b|n['’]t\b)(?:\s+(?:to|need|have|actually|ever|even|try|yet))*\s+(?:{_RUN})"
    rf"|(?:不要|不用|不必|不需要?|无需|无须|無需|请勿|禁止|(?<![分个特区])别|勿|不)(?:再|去|马上|立即|实际|帮我)?(?:{_RUN})",
    re.IGNORECASE,
)
# With any of these, a word for running may not be a request to run.
_HEDGE = re.compile(
    r"\b(?:not|never|no|nothing|later|tomorrow|myself|ourselves|i'll|i will|we'll|we will|hold off|skip)\b|n't"
    r"|不|别|没|勿|稍后|以后|之后再|明天|自己|回头",
    re.IGNORECASE,
)
# Asking what came of the tests is asking to run them.
_RESULT = re.compile(
    r"\b(?:whether|if|do|does|did|how many|which|any\w*)\b.*\b(?:pass(?:es|ed)?|fail(?:s|ed)?|green)\b|\bresults?\b"
    r"|(?:能|是否|有没有)(?:不能|否|有)?(?:通过|失败|报错)|通过[吗率]|结果",
    re.IGNORECASE,
)
_REST_OF_CLAUSE = r"[^,.;，。；]*?(?=$|[,.;，。；]|\b(?:just|only|and|but|then|please)\b|直接|只|并|请|帮|你)"
_KEEP_THE_CODE = re.compile(
    r"(?:\b(?:do not|don['’]?t|never|without)\s+(?:chang|modif|edit|touch|alter|sav)\w*|(?:不要|不用|别|请勿|不)(?:修改|改动|更改|改|保存))"
    + _REST_OF_CLAUSE,
    re.IGNORECASE,
)
# A clause that leaves the run to someone else, or waves its result away, asks nothing of us.
_NOT_FOR_US = re.compile(
    r"(?:\b(?:I|we|(?:the )?(?:CI|pipeline))(?: will|['’]ll) (?:run|execute)|\b(?:I |we )?(?:don['’]?t|do not) care"
    r"|(?:结果)?我们?自己[来去]?(?:看|跑|运行|执行)|(?:不用|不必|无需)(?:管|关心))" + _REST_OF_CLAUSE,
    re.IGNORECASE,
)
_SELECTION = re.compile(
    r"\b(?:only|just|skip|except|but not)\b[^,.;]*?\btest_\w+\b(?!\.py)|(?:只|仅|跳过|除了)[^，。；]*?test_\w+\b(?!\.py)",
    re.I | re.A,
)
_WRITE = re.compile(
    r"\b(?:write|save|create|generate|store|put|drop)\b|生成|保存|写|寫|创建|新建|存", re.IGNORECASE
)
_FILLER = re.compile(
    r"\b(?:please|just|only|the|this|these|that|it|them|a|an|to|into|in|as|from|on|for|of|above|given|based|named"
    r"|called|source|code|tests?|files?|cases?|disk|python|pytest)\b"
    r"|请|請|帮我|帮忙|根据|根據|按照|以上|上面|上述|这段|这个|这些|源代码|源码|源碼|代码|代碼|测试|測試|用例|文件|檔案"
    r"|一个|一下|即可|就行|就好|磁盘|只|仅|把|将|的|到|为|成|入|名|[\W_]",
    re.IGNORECASE,
)
_PATH = r"[A-Za-z0-9_./\\:-]"
_TEST_FILE = re.compile(
    rf"(?:\b(?:as|to|into|named|called)\s+|(?:为|到|成|入|名是)[:：]?\s*)[\"'`“「]?((?:{_PATH}|[^\W文件并])+?\.py)(?![A-Za-z])"
    rf"|(?<!{_PATH})((?:{_PATH}*[/\\])?(?:test_[\w-]+?|[A-Za-z0-9_]+_test)\.py)(?![A-Za-z])"
)


def named_file(instruction: str) -> str | None:
    """The file to write. In "run the tests for cart.py" there is none."""
    match = _TEST_FILE.search(instruction)
    return match and (match[1] or match[2])


def unfollowed(instruction: str) -> list[str]:
    """Warnings for what the instruction asks and the agent cannot do."""
    return [
        f'"{match[0]}" was not followed: the whole file is run. Choose tests with --pytest-args="-k NAME".'
        for match in _SELECTION.finditer(instruction)
    ]


def wants_run(instruction: str) -> bool | None:
    """Whether the tests are to be run, or None if the wording leaves doubt."""
    if not instruction.strip():
        return True
    words = instruction.replace(named_file(instruction) or "\0", " ")
    rest, negations = _NEGATED_RUN.subn(" ", _NOT_FOR_US.sub(" ", words))
    rest = _KEEP_THE_CODE.sub(" ", rest).replace("能不能", "能").replace("有没有", "是否")
    if re.search(_RUN, rest, re.IGNORECASE) or (_RESULT.search(rest) and not negations):
        return None if negations or _HEDGE.search(rest) else True
    if negations or (_WRITE.search(rest) and not _FILLER.sub("", _WRITE.sub("", rest))):
        return False
    return None
