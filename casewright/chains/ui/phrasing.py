"""Everyday turns of phrase, as the plain wording that the readers of steps and results know."""

from casewright.chains.ui.wording import pattern
from casewright.prose import LITERAL

_THING = r"(?:an? |the |another )?(?:new )?(\w+)"
_EITHER = [
    (r"\b(you|i|we)['’](?:re|m)\b(?! sure)", r"\1 are"),
    (r"\bsigned out\b", "logged out"),
    (r"还没有?|尚未", "未"),
    (r"还(?:停留)?在", "仍在"),
]
_STEPS = [
    (r"\btry (?:to |and )?(log|sign)(?:ging|ing)? in\b", r"\1 in"),
    (rf"\b(?:start (?:adding|creating)|open the (?:form|page) (?:for|to) (?:add|creat)(?:e|ing)?) {_THING}", r"open add \1"),
    (rf"\b(?:add|create) {_THING} with (?!the name)", r"open add \1, enter "),
    (rf"\b(?:add|create) {_THING} with the name ", r"add a \1 named "),
    (r"\b(?:add|create) (?:an?|another) (?:new )?(\w+)(?= *(?:$|[,.;:\n]|and\b)):?", r"open add \1,"),
    (r"(?<![击点的])(?:新[增建]|添加|创建)一?个(用户组?|[\u4e00-\u9fff]{1,3})(?=[，,：:；。\n]|$)：?", r"打开新增\1，"),
    (r"\b(?:call|name) it ", "set name to "),
    (r"\bgive it an? (\w+) (?:nobody has(?: yet)?|that is (?:new|unique|not in use))", r"enter a unique \1"),
    (r"(名[字称]|用户名|组名|邮箱)(?:就)?[用叫写](?!户)", r"\1输入"),
    (r"从[^，,。；\n]{1,12}?(?=进入|打开|点击|跳转|前往)", ""),
    (r"\bon the (?:page|screen|form) that (?:follows|opens|appears),? ", ""),
    (r"^from ([A-Z]\w+), ", r"open \1, "),
    (r"搜一下|搜下|搜(?![索到])|查一下", "搜索"),
    (r"(?<=搜索)(?:[大小]写|不存在)的|(?<=search for )(?:lower|upper)-?case ", ""),
    (r"看一下|看看|看下", "查看"),
    (r"(?<=列表|页面)查看|这次(?=确认|点击)", ""),
    (r"别[和跟与][^，,。；\n]*重[复名]|[^，,。；\n]*(?:保留|不动)(?=[，,。；\n]|$)", ""),
    (r"\b(save|submit|confirm|search) again\b", r"\1"),
    (r"\b((?:log|sign) out) (?:using|with|via|from|through) the .*?(?=$|[,.;\n])", r"\1"),
    (r" (?:at|on|in) the (?:bottom|top) of (?:that|the|this) [^,.;\n]*", ""),
    (r"\b(?:in the filter \w+,? )?(?:pick|choose|select|click) (\S+) under (?:by )?([^,.;\n]+)", r"select \1 from \2"),
    (rf"(?<=[用以]) ?({LITERAL}|[\w.@-]+) ?[和、与] ?({LITERAL}|[!-~]+) ?(?=登[录陆])", r" \1 / \2 "),
]  # fmt: skip
_RESULTS = [
    (r"\bboth (?=\S+ and )| (?:both|all)(?= (?:turn|show|appear|are|should))", ""),
    (r"\b(?:turns?|shows?|comes?) up\b", "is listed"),
    (r"\b(?:form|page) (?:comes back|is (?:shown|displayed) again|is redisplayed)\b", "page stays open"),
    (r"\blist comes back\b", "list opens"),
    (r"\basking for (?:an? |the )?(?:correct )?username and password", ""),
    (r"这几[列个项]|了(?=[，。；]|$)", ""),
    (r"刚刚?才?的?那个", "刚才的"),
    (r"能搜到|可以搜到", "结果中有"),
    (r"(?<=框)被清空", "为空"),
    (r"\bno \w+ (?=rows|records|results)", "no "),
    (r"\bthe (\w+(?: name)?)(?: field| box)? is still filled in", r"the \1 field is not empty"),
    (r"\bis still there\b|(?<=\w) ?仍在(?=$|[，。；\n])", " is displayed"),
    (r"\b(?:it|the row) is gone(?: from the \w+)?", "that item is not in the list"),
    (r"\bno success message(?: appears| is \w+)?", "does not show Successfully"),
]


def _rewritten(text: str, rules: list[tuple[str, str]]) -> str:
    for old, new in [*_EITHER, *rules]:
        text = pattern(old).sub(new, text)
    return text


def plain_step(text: str) -> str:
    return _rewritten(text, _STEPS)


def plain_result(text: str) -> str:
    return _rewritten(text, _RESULTS)
