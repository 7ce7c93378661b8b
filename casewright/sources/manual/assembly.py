"""Making a case from texts whose roles are known."""

import re
from collections.abc import Mapping

from casewright.sources.kinds import Case, Step
from casewright.sources.manual.data import takes_data
from casewright.sources.manual.header_words import API_ROLES
from casewright.sources.manual.sentences import separate
from casewright.sources.manual.steps import entries, join, pair, settle, without_clean_up_label
from casewright.sources.manual.unused_text import NOTHING

_YES = {"y", "yes", "true", "1", "on", "是", "√", "✓"}
_NO = {"n", "no", "false", "0", "off", "否", "×"}
_SKIP = {"skip", "skipped", "disabled", "跳过", "不执行", "不运行", "禁用"}
_RUN = {"run", "enabled", "执行", "运行", "启用"}
_GUESTS = {"guest", "anonymous", "visitor", "游客", "访客", "匿名", "未登录"}
_BETWEEN_ACTORS = re.compile(r"\s*(?:[,，、;；/\n和]|然后|\b(?:and|then)\b)\s*")
_ELSEWHERE = re.compile(r"(?i)(?:see|per|as in) |[参详]?见")
_LOGS_IN = re.compile(r"\b(?:log|sign)(?:ged|ed|s)? ?in\b|登[录陆]")
_PRECONDITIONS_IN_STEPS = re.compile(
    r"(?:[-*] +)?\**(?:pre-?requisites?|pre-?conditions?|前置条件)[*:：]", re.I
)
_STEPS_BEGIN = re.compile(r"(?mi)^(?:\**(?:test steps|steps|测试步骤|步骤)[*:：]+|(?=1[.、]))")


def extend(case: Case, cells: Mapping[str, str], quoted: bool = False) -> None:
    actions = cells.get("steps", "")
    if (label := _PRECONDITIONS_IN_STEPS.match(actions)) and (begin := _STEPS_BEGIN.search(actions)):
        case.preconditions += entries(actions[label.end() : begin.start()].lstrip("*:："))
        actions = actions[begin.end() :]
    if cells.get("preconditions", "-").lower() not in NOTHING:
        case.preconditions += entries(cells["preconditions"])
    data = "" if cells.get("data", "").lower() in NOTHING else cells.get("data", "")
    steps, data = pair(actions, cells.get("expected", ""), data, quoted=quoted)
    case.steps += steps
    case.data = join(case.data, data)
    if "assertion" in cells:
        case.steps.append(Step("", cells["assertion"]))
    if cells.get("clean-up", "-").lower() not in NOTHING:
        case.steps += [Step(it, role="clean-up") for it in entries(cells["clean-up"])]


def make_case(cells: Mapping[str, str], where: str, warnings: list[str], *, quoted: bool = False) -> Case:
    """A case from texts by role. It needs `finish` once all its steps are added."""
    case = Case(cells.get("title", ""), where, [], cells.get("id", cells.get("number", "")))
    case.module = cells.get("module", "")
    case.priority, case.requirement = cells.get("priority", ""), cells.get("requirement", "")
    case.api = {
        role: cells[role]
        for role in API_ROLES
        if cells.get(role, "-").lower() not in NOTHING or (role == "url" and cells.get(role) == "/")
    }
    cells = dict(cells)
    if (parameters := cells.get("parameters", "-")).lower() not in NOTHING:
        bodiless = "body" in case.api or cells.get("method", "").upper() in ("GET", "HEAD", "DELETE")
        role = "query" if bodiless else "body"
        if "url" in case.api and role not in case.api:
            case.api[role] = parameters
        else:
            cells["data"] = join(cells.get("data", ""), parameters)
    if "extract" in case.api and "variable" in cells:
        case.api["extract"] = f"{cells['variable']}={case.api['extract']}"
    elif cells.get("variable", "-").lower() not in NOTHING:
        case.unread.append("the variable's name was not read (say what to extract into it)")
    if "url" not in case.api:
        _without_url(case, cells)
    for role, off, on in (("run", _NO, _YES), ("skip", _YES, _NO)):
        if (flag := cells.get(role, "").lower()) and flag not in on | _RUN:
            case.disabled = True
            if flag not in off | _SKIP:
                warnings.append(f"{where} will not run: {cells[role]!r} is neither yes nor no for {role}.")
    extend(case, cells, quoted)
    if (actor := cells.get("actor", "-")).lower() not in NOTHING:
        case.preconditions[:0] = _login_of(actor, case)
    return case


def _login_of(actor: str, case: Case) -> list[str]:
    """The precondition for a cell that says who acts, unless the rest of the case says so too."""
    if actor.lower() in _GUESTS:
        return ["Not logged in"]
    said = join(*case.preconditions, *(it.action for it in case.steps), case.data).lower()
    names = [it for it in _BETWEEN_ACTORS.split(actor.lower()) if it]
    are_named = all(re.search(rf"(?<![a-z\d]){re.escape(it)}(?![a-z\d])", said) for it in names)
    if _ELSEWHERE.match(actor) or (are_named and (len(names) > 1 or _LOGS_IN.search(said))):
        return []
    return [f"Logged in as {actor}" if len(names) == 1 else f"Logged in as each of these in turn: {actor}"]


def _without_url(case: Case, cells: dict[str, str]) -> None:
    """Where the steps state the request, a body is their data, and its other parts have no place."""
    cells["data"] = join(cells.get("data", ""), case.api.pop("body", ""))
    for role in ("method", "headers", "query"):
        if role in case.api and case.api[role].lower() not in cells.get("steps", "").lower():
            case.unread.append(
                f"the request's {role} was not read (give its URL too, or write it in the step)"
            )


def _implied_action(case: Case) -> str:
    return (
        f"{case.api.get('method', '').upper()} {case.api['url']}".strip() if "url" in case.api else case.title
    )


def finish(case: Case) -> Case:
    # A clean-up may stand on the first of a case's rows.
    clean_up = [without_clean_up_label(it.action) for it in case.steps if it.role == "clean-up"]
    case.steps = [it for it in case.steps if it.role != "clean-up"]
    if not case.steps and "url" in case.api:
        case.steps = [Step("")]
    case.steps = settle(separate(case.steps), _implied_action(case))
    beside = [step for step in case.steps if step.data]
    # The case's data is often written on its first row, or under its last step.
    if len(beside) == 1 and not case.data:
        misplaced = not takes_data(beside[0]) and any(map(takes_data, case.steps))
        if len(case.steps) == 1 or (misplaced and beside[0] in (case.steps[0], case.steps[-1])):
            case.data, beside[0].data = beside[0].data, ""
    case.steps += [Step(f"Clean-up: {it}") for it in dict.fromkeys(clean_up) if case.steps]
    case.preconditions = list(dict.fromkeys(case.preconditions))
    case.title = " ".join(case.title.split()) or (
        case.steps[0].action.partition("\n")[0] if case.steps else case.id
    )
    return case
