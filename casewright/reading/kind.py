"""Whether manual cases are about an API, a web page or an app."""

import re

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


def _text(case: Case) -> str:
    return masked("\n".join(text for step in case.steps for text in (step.action, step.expected)))


def kind_of(cases: Cases, has_references: bool, options: GenerateOptions) -> str:
    if options.kind:
        return options.kind
    if options.appium_url or options.capabilities:
        return "app"
    texts = [(_text(case), bool(case.api)) for case in cases.cases]
    api = sum(columns or bool(_API.search(text)) for text, columns in texts)
    screen = sum(not (columns or _API.search(text)) and bool(_SCREEN.search(text)) for text, columns in texts)
    # A spec beside a sheet of web cases is for their set-up.
    if screen <= api / 3 or (has_references and api > screen / 3):
        return "api"
    if api > screen / 3:
        raise InputError(
            f"{cases.name} has cases that speak of requests ({api}) and cases that speak of a screen ({screen}).",
            "Say which they are with --kind api, web or app (kind= in Python).",
        )
    return "app" if not options.base_url and any(_APP.search(text) for text, _ in texts) else "web"
