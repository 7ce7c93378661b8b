"""The wordings of expected results, in English and Chinese, each with the kind of check that it asks for."""

import re
from http import HTTPStatus

from casewright.chains.api.manual.intent import KEY
from casewright.prose import LITERAL

_PHRASE = "|".join(status.phrase for status in HTTPStatus) + "|Unprocessable Entity|错误|成功"
_STATUS_NAME = (
    r"(?:(?:http|response|响应|返回的?)\s*)*(?:status(?:[ _]code)?|response code|状态码|响应码)|http"
)
_IS = r"(?:is equal to|equals?(?: to)?|is|be|are|of|as|remains?|stays?|becomes?|reads|set to|comes? back as|==?|:|：|等于|的?值?[为是]|(?:变|更新|修改|改)[为成]|返回|(?:is |be )?(?:changed|updated|set) to)"
_IS_NOT = r"(?:is not|isn't|not be|not equal(?: to)?|!=|不等于|不为|不是)"
_HAS = r"(?:contains?|containing|includes?|including|ha(?:s|ve)|mentions?|中?(?:包含|含有|包括|带有|有|存在))"
_HAS_NOT = rf"(?:(?:not|no longer) {_HAS}|ha(?:s|ve) no|contains? no|中?(?:不包含|不含有?|不包括|不再(?:有|包含)|没有|不存在|不返回))"
_SAYS = (
    r"(?:(?:returns? |shows? |with )?(?:an? )?(?:error )?message|says|shows|displays|提示(?:信息)?|显示|报错)"
)
REPLY = r"(?:(?:json |http )?(?:response|reply|result|body|text|it)(?: body| json| text)?|(?:接口|系统|服务器?)?(?:响应|返回)(?:的?\s*json|体|正文|内容|结果|数据|值|报文)?|结果|接口|系统|列表)"
_FIELD = rf"(?:(?:{REPLY}(?:'s|中的|中|里的?|的)?|returned|json)\s*(?=\S)(?<![a-z]))?(?:fields? |字段\s*)?(?:\$\.)?(?P<field>{KEY}|{LITERAL})\s*(?:field|value|array|list|字段)?(?: in {REPLY})?"
_HEADER = rf"(?:(?:response )?header |响应头中?的?\s*)(?P<header>[\w-]+|{LITERAL})|(?P<header2>[\w-]+|{LITERAL})\s*(?:(?:response )?header|响应头|头)|(?P<header3>content-type|location|set-cookie)"
# Unquoted words are text to look for if they begin with a capital, or stand in a Chinese sentence.
_PHRASE_OF_TEXT = r"(?:(?-i:[A-Z])|(?<=[^\x00-\x7f])[a-z]|(?<=[^\x00-\x7f] )[a-z])[ -~]+"
_ONE_VALUE = rf"(?P<value>{LITERAL}|{_PHRASE_OF_TEXT}|[^\s\ue000-\uf8ff]+)"
_EXACT_VALUE = rf"(?P<value>{LITERAL}|[!-~]+|{_PHRASE_OF_TEXT}|(?<=[\s:：])[^\s\ue000-\uf8ff]+)"
_NAMES = rf"(?P<names>(?:{KEY}|{LITERAL})(?:\x01(?:{KEY}|{LITERAL}))*)"
ORDER = {
    r"is at least|at least|>=|≥|不少于|不小于|大于等于|至少为?": ">=",
    r"is at most|at most|<=|≤|不超过|不大于|小于等于|最多为?": "<=",
    r"(?:is |be )?(?:greater|more) than|>|大于|超过": ">",
    r"(?:is |be )?(?:less than|under|below)|within|<|小于|少于|低于": "<",
}
_COMPARED = f"(?P<order>{'|'.join(ORDER)})"
TYPES = {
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
    r"|\b(?:the|should|must|will|does|still|now|also|exactly)\s+|(?<![响对])应(?:该|当)?|必须|仍然?|最终|依然|已经?(?=变|更新|改)|\b(?:finally|eventually|correctly)\b\s*|\.$|！$|\s(?:too|as well)\.?$|^with\s|^其(?=\s*[a-z])",
    re.IGNORECASE,
)
_BREAK = re.compile(
    r"[,，;；。\n()（）]|\.\s|\s(?:and|but|while|(?<!responds )(?<!respond )with(?= (?:an? |the )?(?:status|http|code|error|message|body|json|generated|\d)))\s|并且|且|并(?=[返提包显])|、",
    re.I,
)
_LISTED = re.compile(
    rf"{_HAS}\s*(?:the )?(?:fields? |字段\s*)?(?:{KEY}|{LITERAL})(?:\s*(?:,? and |[,，、和及与])\s*(?:{KEY}|{LITERAL})(?=\s*(?:$|[,，、和及与;；。\n]|\.(?!\w)|and |fields?|等?字段)))+",
    re.I,
)
_AND = r"\s*(?:,? and |[,，、和及与])\s*"
_EACH = re.compile(
    rf"({KEY}(?:(?:,? and |\s*[、和及与]\s*|, (?=(?:{KEY},? )+and )){KEY})+)\s*(?:字段)?(?:[均都][为是]|(?:are|should) (?:both|all)(?: be)?)\s*([^\s,，;；。]+)",
    re.I,
)
_PLAINER = (
    (rf"(?<![a-z])(?!json|body|response)({KEY})\s*(?:字段|对象)?(?:[里中下]的?|的)\s*(?=[a-z_])", r"\1."),
    (r"^(?:every|each|all)\s+(?:\w+'s )?|^(?:所有|每[条个项])[^a-z]{0,6}?(?=[a-z])|[均都](?=[为是])", ""),
    (r"^there (?:is|are) (\d+) ([a-z_]+)$", r"\2 has \1 items"),
    (
        rf"^(?:{REPLY} )?(?:(?:shows|returns|has) )?(?!(?:is|be|not|returns?|status|http|contains?|includes?|says|shows|displays|message|body|with|has|responds?|gives?|answers?|mentions?|text) )({KEY}) ({LITERAL}|-?\d+|true|false)$",
        r"\1 = \2",
    ),
    (
        r"^(?:列表|结果)?[里中]?(?:一?共|只|仅|恰好)?(?:有|包含|返回)\s*(\d+)\s*[条个项][\u4e00-\u9fff]{0,4}$",
        r"response has \1 items",
    ),
    (r"^(?:list|response|it)? ?(?:has|contains?|returns?) (?:only )?(\d+) [a-z]+$", r"response has \1 items"),
    (r"[是为]长度为\s*(\d+)\s*的字符串$|is an? (\d+)[- ]character string$", r" length is \1\2"),
    (r"^(?:响应|返回)(?:体|正文|内容)(?=[为是]\s*[!-~])", "body"),
    (r"^an? generated (\w+)$", r"\1 is generated"),
    (r"^(?:record|item|resource|it) is (?:no longer|not) found$", "not found"),
    (r"^an? html (?:error )?page$", "content-type contains html"),
    (r"^(code|errno|errcode)\s*(-?\d+)$", r"\1 = \2"),
    # "slideshow author is ..." is a path, or one name in two words.
    (
        rf"^(?!(?:{REPLY}|status|http|returned|field|header|error|json|no|not|only|an?) )([a-z]+)(?:'s)? (?!header|field|value|length|not)([a-z_]+) (?=(?:is|be|equals) (?:{LITERAL}|-?\d|true|false))",
        "\\1.\\2 ",
    ),
)
# An adjective is a judgement, and no value to compare with.
VAGUE = re.compile(
    r"(?:in)?correct|(?:in)?valid|right|present|returned|shown|updated|unchanged|same|set|sorted|unique|.*(?:正确|正常|一致|相同|对应|的|信息|数据|列表|详情).*",
    re.I,
)
_NUMBER = r"(?P<number>-?\d{1,15}(?:\.\d+)?)"
_RETURNS = (
    rf"(?:{REPLY}\s*)?(?:{_IS}|ha(?:s|ve)|returns?|responds?(?: with)?|gives?|answers?|得到)?\s*(?:an? )?"
)
_TARGET = rf"(?:{_HEADER}|{_FIELD})"
_KIND = rf"(?:an? |一个)?(?:json\s*)?(?P<kind>{'|'.join(TYPES)})(?:类型)?"
RULES = [
    (re.compile(pattern, re.IGNORECASE), check)
    for pattern, check in [
        (rf"(?:server |api |request )?{_RETURNS}(?:(?:{_STATUS_NAME})\s*{_IS}?\s*)?(?P<codes>[1-5]xx|[1-5]\d\d(?:\s*(?:or|或者?|/)\s*[1-5]\d\d)*)\s*(?:{_PHRASE})?\s*(?:status(?: code)?|response|error|状态码)?(?: is returned)?", "status"),
        (rf"(?:{REPLY}\s*)?(?:(?:{_STATUS_NAME})\s*{_IS_NOT}|not (?:return|be)|不[能会]?返回|不是)\s*(?:an? )?(?P<code>[1-5]\d\d)\s*(?:{_PHRASE})?", "not_status"),
        (rf"{_RETURNS}(?P<phrase>{_PHRASE})", "phrase"),
        (rf"(?:{_DOING}\s*){{0,2}}(?:(?:is |be |was )?(?:success(?:ful(?:ly)?)?|succeeds?|ok|accepted|created|deleted|updated)(?: successfully)?|成功|正常)(?:返回|响应)?", "outcome"),
        (rf"(?:{_DOING}\s*){{0,2}}(?P<bad>(?:is |be |was )?(?:fails?|failed|rejected|refused|denied)|not succeed|失败|被拒绝|拒绝(?:访问|该?请求)?)", "outcome"),
        (rf"(?:response time|响应时间|耗时)\s*{_COMPARED}\s*{_NUMBER}\s*(?P<unit>ms|milliseconds?|s|seconds?|毫秒|秒)", "compared"),
        (rf"{_RETURNS}(?:valid |合法的?)?json\s*(?:格式|的|数据|错误信息|content|body)*", "is_json"),
        (r"(?:返回|显示)[\u4e00-\u9fff]{1,3}列表|returns? (?:an?\s)?list of [a-z]+", "is_list"),
        (rf"(?:{_FIELD}\s*{_IS}|{_RETURNS})\s*{_KIND}", "typed"),
        (rf"{_TARGET}\s*(?:(?:is |be )?(?:not empty|non-?empty|not null)|not be (?:empty|null)|不能?为空|非空|(?P<empty>(?:is|be) (?:an )?empty(?: list| array)?|[为是]空(?:列表|数组)?))", "filled"),
        (rf"{_FIELD}\s*(?P<size>has|contains?|的?长度|length|数量|条数|中?(?:一?共有?|只?有)|包含)\s*(?:{_IS}|{_COMPARED})?\s*{_NUMBER}\s*(?:items?|entries|elements?|records?|[条个项](?:记录|数据|元素)?)", "compared"),
        (rf"(?:{_FIELD}\s*|其|its )?(?P<size>的?长度|length)\s*(?:{_IS}|{_COMPARED})\s*{_NUMBER}", "compared"),
        (rf"{_FIELD}\s*{_COMPARED}\s*{_NUMBER}", "compared"),
        (rf"(?:{REPLY}\s*)?{_HAS}\s*(?:an? )?(?:{_HEADER})", "has_header"),
        (rf"响应头{_HAS}\s*(?P<header>[A-Za-z][\w-]*)(?:\s*字段)?", "has_header"),
        (rf"(?:{_HEADER})\s*(?:is (?:present|set|returned)|exists|存在)", "has_header"),
        (rf"(?:{REPLY}\s*)?(?:(?P<no>{_HAS_NOT})|{_HAS}|returns?|返回)\s*(?:an? )?(?:(?:fields?|keys?) |字段\s*){_NAMES}", "has_fields"),
        (rf"(?:{REPLY}\s*)?(?:(?P<no>{_HAS_NOT})|{_HAS}|returns?|返回)\s*(?:an? )?{_NAMES}\s*(?:fields?|keys?|等?字段)", "has_fields"),
        (rf"(?:{REPLY}\s*)?(?:{_HAS}|returns?|返回)\s*(?:an? (?!error)|(?=(?:token|令牌|id)$)){_NAMES}", "has_fields"),
        (rf"(?:an? )?{_NAMES}\s*(?:field|字段)?\s*(?:is (?:present|returned|generated|assigned)|exists?|存在)", "has_fields"),
        (rf"(?:{REPLY}\s*)?(?:(?P<no>{_HAS_NOT})|{_HAS})\s*(?:text |文本|字符串)?[:：]?\s*(?P<value>[!-~\x01\ue000-\uf8ff]+|{_PHRASE_OF_TEXT}|(?<=[\s:：])(?(no)(?!)|\S+))", "mentions"),
        (rf"{_TARGET}\s*(?:(?P<no>{_HAS_NOT})|{_HAS})\s*{_EXACT_VALUE}", "holds"),
        (rf"(?:{REPLY}\s*)?{_SAYS}\s*[:：]?\s*(?P<value>{LITERAL}|{_PHRASE_OF_TEXT}|[^\x00-\x7f为是不][^\s\ue000-\uf8ff]*)", "says"),
        (rf"{_RETURNS}(?:body\s*)?(?P<value>{LITERAL})", "mentions"),
        (rf"(?:{REPLY}\s*(?:{_HAS}|returns?|shows)\s*|returns? )?{_TARGET}\s*(?:(?P<no>{_IS_NOT})|(?<![a-z]){_IS}(?![a-z])|(?<=[a-z])[=:：为是]|等于)\s*{_ONE_VALUE}", "equals"),
    ]
]  # fmt: skip


def clauses(text: str) -> list[tuple[str, str]]:
    """Each clause as it was typed, and without the words that change nothing. \\x01 joins the items of a list."""
    text = _EACH.sub(
        lambda found: ", ".join(f"{name} = {found[2]}" for name in re.split(_AND, found[1])), text
    )
    text = _LISTED.sub(lambda found: re.sub(_AND, "\x01", found[0]), text)
    found = []
    for clause in filter(None, map(str.strip, _BREAK.split(text))):
        plain = _FILLER.sub("", re.sub(r"^(?:[-*•]|\d{1,2}[.、)])\s+", "", clause)).strip()
        for pattern, replacement in _PLAINER:
            plain = re.sub(pattern, replacement, plain, flags=re.IGNORECASE)
        found += [(clause.replace("\x01", ", "), plain)] * bool(plain)
    return found
