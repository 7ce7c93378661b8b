"""Reading an expected result, in English or Chinese, as checks on the screen."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from casewright.agent.screen.choosing import Target
from casewright.agent.screen.vocabulary import ROLE_WORDS, meanings, role_named
from casewright.chains.ui.phrasing import plain_result
from casewright.chains.ui.wording import ADDRESS, THE_NEW_ONE, TOKEN, Sentence, pattern
from casewright.prose import LITERAL

_NOT = pattern(
    r"\b(?:not|no|never|cannot|without|nor|neither|gone|disappears?|disappeared|absent|hidden|removed|missing)\b|n't"
    r"|[不没未无]|消失|隐藏|移除"
)
_SEE = r"sees?|show(?:s|ing)?|display(?:s|ing)?|contains?|includes?|says|saying|reads|lists|看不?到|显示|展示|提示|出现|包含|弹出|报错"
_SHOWN = r"(?:is|are|should|must|does|do|appears?|remains?|shows up|disappears?|no longer)\b"
_KIND_OF_TEXT = r"(?:(?:the|an?|only|success|error|validation|message|text|heading|title|warning|user|group|row(?: for)?)\b:? ?|错误|成功|信息|消息|文字|文本|提示|用户组?|只有|[:：] ?| )*"
_ENDS = r"(?= *(?:$|[;\n(]|\.(?: |$)|[^\x00-\x7f’]|,? (?:and|but) (?:the page|the list|the url|no|not|it|i|you|does)\b|, (?:and|but|not)\b| (?:page|heading|link|button|(?:in|on|at|under) the|is (?:shown|displayed))\b))"
# Unquoted words are text to look for if they begin with a capital, or stand in a Chinese sentence.
_BARE = [
    pattern(rf"(?P<lead>(?:\b(?:{_SEE}|title is|heading is|message|error)\b){_KIND_OF_TEXT})(?P<text>(?-i:[A-Z])[ -~’]*?){_ENDS}"),
    pattern(rf"(?P<lead>(?:{_SEE}|标题[为是]|[有在])(?<![a-z]){_KIND_OF_TEXT})(?P<text>(?!\d+ ?[条行个项])[!-~][ -~’]*?){_ENDS}"),
    pattern(rf"(?P<lead>(?:{_SEE})(?<![a-z])[:： ]+)(?P<text>[\u4e00-\u9fff][^,，;；。\n\ue000-\uf8ff]*)(?![^,，;；。\n])"),
    pattern(r"(?P<lead>、 ?)(?P<text>[A-Z][ -~’]*?)(?= ?(?:[\u4e00-\u9fff，；。、]|$))"),
    pattern(r"(?P<lead>（)(?P<text>[A-Z][ -~’]+)(?=）)"),
    pattern(r"(?P<lead>[\u4e00-\u9fff] ?)(?P<text>(?!\d|url\b)\w[ -~’]*?)(?= ?(?:[\u4e00-\u9fff，；。、]|$))"),
    pattern(r"(?P<lead> |^)(?P<text>[a-z][\w.-]*[@_\d][\w.@-]*\w)(?= |$|[,;\n]|\.(?: |$))"),
]  # fmt: skip
_BREAK = pattern(
    r"[,，;；。\n()（）、]|\.(?: |$)| (?:and|but|while|with(?! (?:the )?value)(?<!ends with)(?<!starts with)(?<!end with)(?<!start with)) | [-–—] |并且?|且|但是?|同时|[和及]"
)
_LIST = pattern(r"\b(?:list(?:ed|s)?|table|results?|rows?|grid)\b(?! page)|列表(?!页)|表格|结果")
_MESSAGE = pattern(
    r"\b(?:error|message|warning|under|below|above|next to|hint|banner)\b|提示|错误|报错|[上下]方|旁|消息"
)
_PLACE = pattern(
    rf"{LITERAL} ?(?:page|list|table|field|column|section|form|页面?|列表|字段|输入框|列|[上下]方)|(?:under|below|above|next to|for) (?:the )?{LITERAL}"
)
_BEYOND_TEXT = pattern(
    r"\b(?:or|unless|if|sorted|order|before|twice|times|first|last|least|most|than|within|seconds?)\b(?! name)"
    r"|或|排序|顺序|第[一二三\d]|最后|[两三\d]次(?!密码|输入)|至少|最多|超过|秒"
)
_NUMBERS = {
    "no": 0,
    "zero": 0,
    "one": 1,
    "a single": 1,
    "two": 2,
    "three": 3,
    "four": 4,
    "five": 5,
    **dict(zip("零一两二三四五", (0, 1, 2, 2, 3, 4, 5), strict=True)),
}
_COUNT = pattern(
    rf"(?:\b|(?=[^a-z0-9]))(?P<count>\d{{1,6}}|{'|'.join(_NUMBERS)}) ?(?:(?:matching |search )?(?:rows?|results?|items?|records?|entry|entries)\b|[条行项]|个(?=结果))"
    r"|(?P<none>(?:list|table|results?) (?:is|are|should be) empty|(?:列表|表格|结果)(?:应该?)?为空|(?:没有|无)[\u4e00-\u9fff]{0,6}(?:记录|结果|数据))"
)
_STATES = {
    r"\b(?:un(?:checked|ticked|selected))\b": ("checked", True),
    r"\b(?:checked|ticked|selected)\b|勾选|选中": ("checked", False),
    r"\b(?:disabled|greyed out)\b|禁用|置灰": ("enabled", True),
    r"\b(?:enabled|clickable)\b|可用|可点击": ("enabled", False),
}
_LINKING = pattern(
    r"\b(?:is|are|should|be|still|now|remains?|stays?|not)\b|处于|状态|仍然?|应该?|保持|[已被未不为是]"
)
_VALUE = pattern(
    rf"(?P<target>.+?)(?:'s value|的?(?:值|内容))? ?(?:should |still |now |仍然?|应该?|已)*"
    rf"(?:(?:has|have|keeps?|holds?)(?: the)?(?: value)?|is not|is|be|contains?|shows?|reads?|equals?|显示为?|保留|(?:更新|变)为|[为是])"
    rf" ?(?P<value>{LITERAL}|{TOKEN}|空)"
)
_NAME = rf"(?P<row>{LITERAL}|(?!(?:the|an?|one|each|every|new|page|list|result|that|this|same|user|its)\b)\b[\w.@-]+)"
_IN_ROW = [
    rf"\brow (?:of|for|with|containing) (?:the )?(?:user )?{_NAME}",
    rf"{_NAME}(?:'s)? row\b",
    rf"{_NAME}'s (?!name)",
    rf"(?P<row>{LITERAL}|[\w.@-]+|[\u4e00-\u9fff]{{2,4}}?) ?(?:所在的?行|[这那]一?行)",
    rf"^(?!页面|列表|当前|新|该)(?P<row>{LITERAL}|[\u4e00-\u9fff]{{2,3}})的(?!提示|错误).{{1,6}}[为是]",
]
_DIALOG = pattern(
    r"(?:the |an? )?(?:\w+ )?(?:modal|dialog|pop-?up)(?: window| box)?(?: (?:is|should|be|does|not|still|stays|remains|no longer))*"
    r" (?:(?P<gone>close[sd]?|disappears?|gone|hidden|dismissed)|opens?|appears?|shown|visible|displayed)"
    r"|.{0,4}(?:弹窗|对话框|弹框)[仍然应该会已不未没有保持]*(?:(?P<gone2>关闭|消失)|打开|弹出|显示|出现)|(?:弹出|出现).{0,4}(?:弹窗|对话框|确认框)"
)
_LOGIN = r"(?:log|sign)(?:ged|ed)?[ -]?in|登[录陆]"
_FAILS = pattern(r"\b(?:fails?|failed|rejected|refused|denied|unsuccessful)\b|失败|拒绝")
_PAGE = pattern(
    r"(?:.*\b(?:redirect(?:ed|s)?|taken|returns?|returned|go(?:es)?|back|lands?|sent|navigates?) (?:back )?(?:to|on|at|in)|.*\b(?:am|are|is) (?:on|at)"
    r"|.*(?:跳转|重定向|回|返回)[到至回]|.*(?:进入|返回|跳转|打开)) ?(?P<name>.+)"
    r"|(?P<name2>.*\b(?:page|list|form|screen|index|dashboard))(?: (?:for|of) .*)? (?:opens|loads|appears|is (?:shown|displayed|open(?:ed)?))(?: again)?"
    r"|(?:页面)?(?:显示|看到)(?P<name3>.*(?:页面?|列表|表单))"
)
_SUMMARY = pattern(
    r".*(?:成功|失败|[不未没]会?有?被?能?(?:保存|创建|提交|新增|添加|通过)|无法(?:保存|创建|提交)|[已被](?:保存|创建|删除|添加|修改|更新|拒绝)|错误(?:提示|信息)?|报错|提示(?:信息)?)"
    r"|.*\b(?:saved|created|added|deleted|changed|updated|submitted|rejected|refused|succeeds|successful(?:ly)?|fails|re-?displayed|(?:shown|displayed) again|reloads)"
    r"|.*\b(?:error|message|banner|warning)s?(?: (?:is |are )?(?:shown|displayed|appears?))?(?: (?:at|on) .*)?"
)


@dataclass(frozen=True)
class Check:
    """`kind` is text, heading, title, url, element, value, checked, enabled, count, login, dialog, stays or page;
    own, for the name that the case last made up;    or summary, for words that the checks beside them make concrete; or unread."""

    kind: str
    clause: str
    text: str = ""
    target: Target = field(default_factory=lambda: Target(""))
    negated: bool = False
    in_list: bool = False
    count: int = 0
    tentative: bool = False  # the words may be a description, so their absence contradicts nothing


def read_expected(text: str, data: Collection[str] = ()) -> list[Check]:
    """`data` are values that the case has met, by which a Chinese name is known with no quotes around it."""
    sentence = Sentence(re.sub(r"(?m)^\s*(?:\d+\\?[.、)]|[-*•])\s*(?!\d)", "", text))
    # The full stop that ends a sentence may stand inside the quotes.
    marked = re.sub(
        rf"{LITERAL}(?= [A-Z])", lambda it: it[0] + "." * sentence.string(it[0]).endswith("."), sentence.text
    )
    marked = plain_result(marked)
    for value in sorted(
        (it for it in data if len(it) > 1 and not it.isascii() and it in marked), key=len, reverse=True
    ):
        if not (
            _SUMMARY.fullmatch(value)
            or pattern(_SEE).search(value)
            or meanings(value) & {"user", "admin", "add", "change", "delete"}
        ):
            marked = marked.replace(value, sentence.quote(value))
    for bare in _BARE:
        marked = bare.sub(
            lambda it: it[0] if re.match(ADDRESS, it["text"]) else it["lead"] + _quoted(it, sentence), marked
        )
    checks: list[Check] = []
    frame = ""
    for clause in filter(None, (piece.strip(" .!！:：") for piece in _BREAK.split(marked))):
        alone = pattern(rf"(?:not )?(?!each|both|all|too|only)(?:{LITERAL}|[\w.@+-]+)").fullmatch(clause)
        if alone and checks and checks[-1].kind == "text" and not _SUMMARY.fullmatch(clause):
            # "shows alice and bob"
            read = [
                replace(
                    checks[-1],
                    clause=sentence.restore(clause),
                    text=sentence.string(clause.removeprefix("not ")).removesuffix("."),
                    negated=checks[-1].negated or clause.startswith("not "),
                )
            ]
        else:
            read = list(_read(clause, sentence))
            if checks and checks[-1].in_list and not _MESSAGE.search(clause):
                goes_on = re.match(LITERAL, clause) and not pattern(_SHOWN).search(clause)
                read = [
                    replace(it, in_list=True) if it.kind == "text" and (it.negated or goes_on) else it
                    for it in read
                ]
            if frame and read[0].kind == "text":  # "alice and bob are listed"
                checks[-1] = replace(read[0], text=sentence.string(frame))
        frame = clause if alone and read[0].kind != "text" else ""
        checks += read
    return _with_exact_count(checks)


def _quoted(found: re.Match[str], sentence: Sentence) -> str:
    names = pattern(r"([\w.@+-]+) and ([\w.@+-]+)").fullmatch(found["text"])
    return " and ".join(map(sentence.quote, names.groups())) if names else sentence.quote(found["text"])


def _with_exact_count(checks: list[Check]) -> list[Check]:
    """ "Only alice is listed" also says how many rows there are."""
    only = [it for it in checks if it.kind == "text" and it.in_list and not it.negated and it.count]
    counted = any(it.kind == "count" for it in checks)
    return checks + [Check("count", it.clause, count=len(only)) for it in only[:1] if not counted]


def _read(clause: str, sentence: Sentence) -> Iterator[Check]:
    check = Check("unread", sentence.restore(clause), negated=bool(_NOT.search(clause)))
    if found := _of_the_page(clause, sentence, check) or _of_an_element(clause, sentence, check):
        yield found
        return
    texts = re.findall(LITERAL, _PLACE.sub("", clause)) or re.findall(LITERAL, clause)
    if count := _COUNT.search(clause):
        number = count["count"] or "0"
        yield replace(check, kind="count", count=int(_NUMBERS.get(number.lower(), number)), negated=False)
        check = replace(check, negated=False)
    if _BEYOND_TEXT.search(clause) or (count and _NOT.search(clause.replace(count[0], ""))):
        yield check
    elif texts:
        kind = (
            "title"
            if pattern(r"\btitled?\b|标题").search(clause)
            else "heading"
            if pattern(r"\bheading\b").search(clause)
            else "text"
        )
        row = next(filter(None, (pattern(form).search(clause) for form in _IN_ROW)), None)
        if row and kind == "text" and (others := [it for it in texts if it not in row["row"]]):
            texts, check = others, replace(check, target=Target("", row=sentence.string(row["row"])))
        for text in map(sentence.string, texts):
            yield _text(replace(check, kind=kind), text, clause)
    elif not count:
        yield _without_quotes(clause, check)


def _text(check: Check, text: str, clause: str) -> Check:
    in_list = bool(_LIST.search(clause)) and not _MESSAGE.search(clause) and not re.match(r"\d+ \w", text)
    # "X is shown with no error" was split before; what is left of a negation belongs to the text.
    only = bool(pattern(r"\bonly\b|[只仅]").search(clause))
    return replace(check, text=text.strip().removesuffix("。").removesuffix("."), in_list=in_list, count=only)


def _of_the_page(clause: str, sentence: Sentence, check: Check) -> Check | None:
    literals = list(map(sentence.string, re.findall(LITERAL, clause)))
    address = re.search(ADDRESS, " ".join([clause, *literals]))
    if address and not any(" " in it for it in literals):
        return replace(check, kind="url", text=address[0])
    if pattern(r"\burl\b|address bar|网址|地址栏").search(clause):
        stated = literals or re.findall(rf"(?:contains?|includes?|with|包含|带有?) ?({TOKEN})", clause)
        return replace(check, kind="url", text=stated[-1]) if stated else check
    if literals:
        return None
    if found := _DIALOG.fullmatch(clause):
        denied = _NOT.search(clause.replace(found["gone"] or found["gone2"] or "\0", ""))
        return replace(check, kind="dialog", negated=bool(denied) != bool(found["gone"] or found["gone2"]))
    if pattern(rf"(?:{_LOGIN}) ?(?:page|form|screen|页|界面|表单)").search(clause):
        left = pattern(r"\bleaves?\b|离开").search(clause)
        return replace(check, kind="login", negated=check.negated != bool(left))
    if pattern(rf"{_LOGIN}|logged out|退出").search(clause) and not pattern(
        r"\b(?:as|link|button)\b|按钮|链接"
    ).search(clause):
        refused = check.negated or _FAILS.search(clause)
        if pattern(r"logged out|退出").search(clause):
            return replace(check, kind="summary")
        return replace(check, kind="login", negated=not refused)
    if pattern(r"\b(?:stays?|remains?|still) (?:on|at|open)\b|停留|留在|仍在|[不未没]有?跳转").search(clause):
        return replace(check, kind="stays", negated=False)
    return None


def _of_an_element(clause: str, sentence: Sentence, check: Check) -> Check | None:
    for words, (kind, opposite) in _STATES.items():
        if pattern(words).search(clause) and not _LIST.search(clause):
            target = sentence.target(_LINKING.sub(" ", pattern(words).sub(" ", clause)))
            return replace(check, kind=kind, target=target, negated=check.negated != opposite)
    role = role_named(clause)
    if (
        role in ("textbox", "combobox")
        and not _MESSAGE.search(clause)
        and (found := _VALUE.fullmatch(clause))
    ):
        empty = found["value"].lower() in ("empty", "blank", "cleared", "空")
        if not pattern("visible|shown|displayed|hidden|present|required").fullmatch(found["value"]):
            value = "" if empty else sentence.string(found["value"])
            return replace(
                check, kind="value", target=sentence.target(_LINKING.sub(" ", found["target"])), text=value
            )
    if role and not _MESSAGE.search(clause) and len(re.findall(LITERAL, clause)) < 2:
        named = pattern(
            rf"(?:.*(?:{_SEE}|there is|有) ?)?(?:the |an? |no )?(?P<name>.+?) ?(?:{ROLE_WORDS[role]})(?: ?{_SHOWN}(?: (?:not|be|no longer|still))*(?: (?:visible|shown|displayed|present|hidden|gone|appear))?|不?可见|消失|不?存在|不?显示)?"
        ).fullmatch(clause)
        if named:
            return replace(check, kind="element", target=replace(sentence.target(named["name"]), hints=role))
    return None


def _without_quotes(clause: str, check: Check) -> Check:
    name = r"(?P<name>(?!(?:it|you|i|we|they|each|there|the|no|nothing|results?|list|page|users?|groups?)\b)[\w.@+-]+)"
    lead = r"(?:only |the |new |user |group |用户组?|[只仅]有? ?)*"
    if (
        pattern(rf"{THE_NEW_ONE}|^the \w+ (?:is|appears|does|no longer)").search(clause)
        and pattern(rf"{_SEE}|listed|appear|\bin\b|[有在]|消失").search(clause)
        and _LIST.search(clause)
    ):
        return replace(check, kind="own", in_list=True)
    if _LIST.search(clause):
        forms = [
            rf"{lead} ?{name} ?(?:{_SHOWN}|[不已仍未出从在]).*",
            rf".*\b(?:{_SEE}|has|is|for) {lead}{name}(?: (?:only|any ?more|in the \w+))?",
        ]
        if found := next(filter(None, (pattern(form).fullmatch(clause) for form in forms)), None):
            row = next(filter(None, (pattern(form).search(clause) for form in _IN_ROW)), None)
            place = Target("", row=row["row"] if row and row["row"] != found["name"] else "")
            return _text(replace(check, kind="text", target=place), found["name"], clause)
    if found := _PAGE.fullmatch(clause):
        return check if check.negated else replace(check, kind="page", text=found[found.lastindex or 0])
    shown = pattern(
        rf"(?P<name>.+?) {_SHOWN}(?: (?:not|be|no longer|still|now))*(?: (?:visible|shown|displayed|present|gone|appear))?"
    ).fullmatch(clause)
    if (
        shown
        and not pattern(r"(?:the|an?|no|it|nothing|\w*(?:error|message)s?)\b").match(clause)
        and not _MESSAGE.search(clause)
    ):
        return _text(replace(check, kind="text"), shown["name"], clause)
    if _SUMMARY.fullmatch(clause) and not (check.negated and _MESSAGE.search(clause)):
        check = replace(check, kind="summary")
    said = pattern(rf".*?(?:{_SEE}) ?(?P<name>.{{2,}})").fullmatch(clause)
    if said and not check.negated:
        return replace(check, text=said["name"], tentative=True)
    return check
