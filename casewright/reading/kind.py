"""Whether manual cases are about an API, a web page or an app."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.prose import masked
from casewright.sources.kinds import Case, Cases

_API = re.compile(
    r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\b|(?i:\bcurl\b|\bendpoint|status code|\bapi\b|\bjson\b|\brequest\b|\bresponse\b)"
    r"|接口|请求|状态码|响应|(?:返回|(?i:returns?|status)) ?[1-5]\d\d\b",
    re.ASCII,
)
_SCREEN = re.compile(
    r"(?i)\b(?:click|tap|button|checkbox|drop-?down|browser|screen|(?<!per )(?<!next |more |last )(?<!first )(?<!second )page(?![=\w]| \d| ?(?:参数|param)))\b|\b(?:should|can|can't) see\b"
    r"|点击|单击|轻触|按钮|输入框|勾选|下拉|页面|[录首表]页|看到",
    re.ASCII,
)
_APP = re.compile(r"(?i)\b(?:tap|swipe|launch the app)\b|轻触|滑动|(?:打开|启动) ?(?:app|应用)", re.ASCII)
# Narrower than those above, since one such word takes a case out of its file's kind.
_SURELY_API = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|curl)\b|(?i:status code|\bendpoint)|调用.{0,30}接口|状态码|(?:返回|(?i:returns?|status)) ?[1-5]\d\d\b|(?m:^[1-5]\d\d\b)", re.ASCII)  # fmt: skip
_SURELY_SCREEN = re.compile(r"(?i)\b(?:click|button|checkbox|drop-?down)s?\b|\b(?:open|visit)s? the [\w -]{1,30} page\b|点击|单击|按钮|输入框|勾选|下拉|(?:打开|进入)[^\n，。]{0,20}页", re.ASCII)  # fmt: skip


def _text(case: Case) -> str:
    return masked("\n".join(text for step in case.steps for text in (step.action, step.expected)))


def _sure_kind(case: Case) -> str:
    text = _text(case)
    is_api, is_web = bool(case.api or _SURELY_API.search(text)), bool(_SURELY_SCREEN.search(text))
    return "" if is_api == is_web else "api" if is_api else "web"


def by_kind(cases: Cases, has_references: bool, options: GenerateOptions) -> dict[str, Cases]:
    """A file may hold both API and web cases. One that shows neither goes with most of its sheet, or of the file."""
    sure = list(map(_sure_kind, cases.cases))
    if options.kind or options.appium_url or options.capabilities or not {"api", "web"} <= set(sure):
        return {kind_of(cases, has_references, options): cases}
    sheets = [case.where.rpartition(", ")[0] for case in cases.cases]
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for sheet, kind in zip(sheets, sure, strict=True):
        votes[sheet].update(filter(None, [kind]))
    overall = Counter(filter(None, sure))
    parts: dict[str, list[Case]] = {"api": [], "web": []}
    for case, sheet, kind in zip(cases.cases, sheets, sure, strict=True):
        parts[kind or (votes[sheet] or overall).most_common(1)[0][0]].append(case)
    # What was not read of the file is said once.
    return {
        "api": replace(cases, cases=parts["api"]),
        "web": replace(cases, cases=parts["web"], warnings=[]),
    }


def kind_of(cases: Cases, has_references: bool, options: GenerateOptions) -> str:
    if options.kind:
        return options.kind
    if options.appium_url or options.capabilities:
        return "app"
    texts = [(_text(case), bool(case.api)) for case in cases.cases]
    api = sum(columns or bool(_API.search(text)) for text, columns in texts)
    screen = sum(not (columns or _API.search(text)) and bool(_SCREEN.search(text)) for text, columns in texts)
    sure = list(map(_sure_kind, cases.cases))
    if "api" not in sure and sure.count("web") >= api:  # a page may speak of an API, or of a request
        api = 0
    # A spec beside a sheet of web cases is for their set-up.
    if screen <= api / 3 or (has_references and api > screen / 3):
        return "api"
    if api > screen / 3:
        raise InputError(
            f"{cases.name} has cases that speak of requests ({api}) and cases that speak of a screen ({screen}).",
            "Say which they are with --kind api, web or app (kind= in Python).",
        )
    return "app" if not options.base_url and any(_APP.search(text) for text, _ in texts) else "web"
