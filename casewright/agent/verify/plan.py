"""An instruction as errands: what to do, and the rules to check once it is done.

All rules are fixed here, before anything runs, so nothing that a program prints can change them.
"""

import re
import shlex
from dataclasses import dataclass, field
from typing import Any

from casewright import events
from casewright.agent.verify.cues import FILE, NEGATION, PRINTS, rules_in
from casewright.agent.verify.phrasing import RUN, rephrased
from casewright.agent.verify.rules import Rule
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.prose import LITERAL, Prose

_CHECK = r"\b(?:confirm|verify|check|ensure|make sure|assert|expect|validate|see|tell me|let me know)\b(?![./\w])(?: (?:that|whether|if))?|确认|检查|验证|确保|校验|核对|看看|看一?下|核实|判断|要求|期望|预期"
_OPENING = r"^(?:\W|_|\b(?:please|can you|could you|first|then|next|now|finally|also|and|but|after that|afterwards|once (?:it is |it's )?done)\b|请|帮我|帮忙|麻烦|首?先|然后|接着|之后|最后(?!一行)|再|并且?|且|同时|而且|但是?|另外|一下)*"
_BREAK = re.compile(
    rf"[,，;；。\n]|[.:?!](?:\s|$)|\s[-–—]+\s|(?<=\.py)：|\s(?:and|but|then)\s(?!{LITERAL}\s*(?:$|[,.]|and|in\b))|并且|而且|然后|且|并(?![行发])|(?<=[^\x00-\x7f])(?=确认|确保)|后(?=检查|验证|再)|\s(?=to (?:confirm|verify|check|make sure|see)\b)to",
    re.IGNORECASE,
)
_SIDE_BY_SIDE = (
    r"\b(?:in parallel|side by side|concurrently|at the same time)\b|并行地?|并发地?|同时(?=运行|执行|跑)"
)
_EVERY = r"^(?:both|each(?: one)?|they(?: all| both)?|all(?: of them)?(?= exit| succ| finish)|everything(?! pass)|两[个者](?:脚本)?|它们)"
_BACKGROUND = r"\bin the background\b|\bas a (?:task|server)\b|在?后台"
_PLEASANTRY = r"(?:report(?: back| the results?)?|thanks?(?: you)?|(?:告诉我|返回|汇报|报告)(?:运行|执行)?结果|告诉我|谢谢|(?:the )?results?|结果)?"
_RUN_FILLER = r"\b(?:the|a(?= \w)|script|file|program|command|code|this|it|with|using|via|under|in|python3?|arg(?:ument)?s?|passing|for me|please|once|again|each|both|all|and)\b|[一下遍次用以和的后]|脚本|文件|程序|命令|代码|这[个段]|参数[为是]?|传入|带上?|使用|分别|所有|全部|[\s:：、]"
_TESTS = (
    r"\b(?:(?:unit )?tests?|test suite|pytest|folder|directory)\b|(?:单元)?测试(?:用例)?|用例|目录[下中里]?"
)
# "Write a.md" is work to do, where "writes a.md" is a thing to check.
_ORDER = r"(?:write|save|create|generate|export|produce)\s"
_SHELL_SYNTAX = {"|", "||", "&&", ";", ">", ">>", "<", "2>&1", "&"}
_PROGRAM = r"(?:python3?|py|pytest|git|ruff|mypy|ls|cat|echo|grep|node|npm|make|bash|sh|\./[\w./-]+)"


@dataclass
class Errand:
    text: str
    tool: str = ""  # none if the model is to choose, or if there are only files to check
    arguments: dict[str, Any] = field(default_factory=dict)
    is_open: bool = False
    rules: list[Rule] = field(default_factory=list)
    clauses: list[str] = field(default_factory=list)  # that the rules came from

    @property
    def instruction(self) -> str:
        return "; confirm ".join([self.text, *self.clauses])


@dataclass
class Plan:
    errands: list[Errand] = field(default_factory=list)
    side_by_side: bool = False
    unread: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def read_instruction(instruction: str, model: Model) -> Plan:
    prose = Prose(instruction, verbatim=True)
    text, together = re.subn(_SIDE_BY_SIDE, " ", rephrased(prose.text), flags=re.IGNORECASE)
    plan, current, source, checking = Plan(side_by_side=bool(together)), [], "output", False
    text = re.sub(
        r"(?<=\.py)\s*(?:,? and|,|、|和)\s*(?=[\w/.-]+\.py(?:\s*$|\s*[,，;；。、和]|\.\s|\s+and\b))",
        "\x01",
        text,
    )
    last = ""
    for piece in _BREAK.split(text):
        clause = re.sub(
            _OPENING.replace(r"\W", r"[^\w\ue000-\uf8ff./]"), "", piece.strip(), flags=re.IGNORECASE
        ).strip()
        bare, says_check = re.subn(
            rf"^(?:(?:{_CHECK})(?:一下|下)?\s*|(?<=check )(?:帮我|帮忙|麻烦|请|please |can you |could you )+)+",
            "",
            clause,
            flags=re.IGNORECASE,
        )
        typed = prose.restore(clause.replace("\x01", " and "))
        if re.fullmatch(_PLEASANTRY, bare, re.IGNORECASE):
            checking |= bool(says_check)
        elif not says_check and (errands := _errands(clause, prose)):
            plan.errands += errands
            current, source, checking = errands, "output", False
        elif not (checking or says_check) and re.match(_ORDER, clause, re.IGNORECASE):
            plan.errands += (current := [Errand(typed, is_open=True)])
        elif current and _add_arguments(clause, prose, current[-1]):
            current[-1].text += f", {typed}"
        else:
            # "a.py prints ..." is about the errand that ran a.py.
            named = [
                it
                for it in plan.errands
                if (name := _script_of(it)) and re.search(rf"(?<![\w.]){re.escape(name)}", bare, re.A)
            ]
            script = _script_of(named[-1]) if named else ""
            several = len(plan.errands) > 1
            plain = re.sub(_EVERY, "", bare) if several else bare
            checking |= bool(says_check)
            # "It creates a.csv and b.csv"
            if last and re.fullmatch(rf"{FILE}|{LITERAL}", plain) and not re.search(NEGATION, last, re.I):
                kind = LITERAL if prose.is_literal(plain) else FILE
                plain = re.sub(rf"(?:{kind})(?!.*(?:{kind}))", lambda _: bare, last)  # noqa: B023
            rules = rules_in(plain, prose, source, script) or _from_model(
                plain, prose, model, source, plan, checking
            )
            if rules:
                if not plan.errands:
                    plan.errands += (current := [Errand("")])
                of_all = several and (
                    plain != bare
                    or "都" in bare
                    or (rules[0].kind == "clean" and not re.match("it|它", bare))
                )
                for errand in named[-1:] or (plan.errands if of_all else current):
                    errand.rules += rules
                    errand.clauses.append(prose.restore(plain))
                source, last = rules[-1].source, plain
            elif (
                checking
                or re.search(rf"\b(?:should|must)\b|应|必须|{NEGATION}", bare, re.I)
                or _SHELL_SYNTAX & set(typed.strip("`").split())
            ):
                plan.unread.append(typed)
            else:
                plan.errands += (current := [Errand(typed, is_open=True)])
    return plan


def _script_of(errand: Errand) -> str:
    return str(errand.arguments.get("path") or errand.arguments.get("filename") or "").strip(".")


def _errands(clause: str, prose: Prose) -> list[Errand]:
    if not (verb := re.search(RUN, clause, re.IGNORECASE)) or re.search(
        NEGATION, clause[: verb.start()], re.I
    ):
        return []
    rest, background = re.subn(
        _BACKGROUND,
        " ",
        f"{clause[: verb.start()]} {re.sub('^一?[下遍次]', '', clause[verb.end() :])}",
        flags=re.IGNORECASE,
    )
    background += bool(
        re.fullmatch("start|启动", verb[0], re.I) and re.search(r"serve|daemon|服务", rest, re.I)
    )
    rest = re.sub(r"\bthe server\b|服务器?", " ", rest) if background else rest
    errands = []
    for part in rest.split("\x01"):
        if not (errand := _errand(part, prose)):
            return []
        errand.text = f"run {prose.restore(part).strip()}" + " in the background" * bool(background)
        if background and (
            words := errand.arguments.get("command")
            or (
                "path" in errand.arguments and ["python", errand.arguments["path"], *errand.arguments["args"]]
            )
        ):
            errand.tool, errand.arguments = "start_task", {"command": words}
        errands.append(errand)
    return errands


def _errand(text: str, prose: Prose) -> Errand | None:
    """What follows the word "run"."""
    quoted = re.search(LITERAL, text)
    named = re.search(rf"(?<![\w./-]){_PROGRAM}(?= [!-~]|\s*$)[ -~]*", text, re.ASCII)
    script = re.search(
        r"(?:[A-Za-z0-9_./\\-]|(?<=\s)[^\x00-\x7f\s]+(?=[\w-]*\.py))+\.py(?![A-Za-z0-9])", text
    )
    if (
        quoted
        and not (script and script.start() < quoted.start())
        and not (named and named.start() < quoted.start())
    ):
        typed, rest = prose.string(quoted[0]), text.replace(quoted[0], " ")
        if prose.restore(quoted[0]).startswith("```") and not re.match(rf"\s*{_PROGRAM}\s", typed):
            return Errand("", "run_python_code", {"code": typed}) if _is_filler(rest) else None
        words = (
            [typed]
            if re.fullmatch(r"[^\s/][\w ./-]*\.py", typed) and not re.match(rf"{_PROGRAM} ", typed)
            else _words(typed)
        )
    elif script and not (
        named and named.start() < script.start() and not re.match(r"pytest|python3? \S+\.py", named[0])
    ):
        arguments = re.match(
            rf"(?:\s+(?:--?[A-Za-z][!-~]*|-?\d[!-~]*|[\w/-]+\.[!-~]+|{LITERAL}|(?<=[a-z] )(?<!\.py )(?!with|and|to|in\b)[a-z][!-~]*))*",
            text[script.end() :],
            re.ASCII,
        )
        extra = arguments[0] if arguments else ""
        words, rest = (
            [script[0], *map(prose.string, extra.split())],
            text[: script.start()] + text[script.end() + len(extra) :],
        )
        words = ["pytest"] * bool(re.search(r"pytest", rest)) + words
    elif named and not re.fullmatch(r"pytest (?:on|in|for) .*", named[0]):
        words, rest = _words(prose.restore(text[named.start() :])), text[: named.start()]
    else:
        rest, tests = re.subn(
            _TESTS + r"(?![/\w])|\bon\b",
            " ",
            text.replace("tests 目录", "tests/").replace("in tests", "tests in tests/"),
            flags=re.I | re.A,
        )
        place = re.search(r"[A-Za-z_.][\w./-]*/[\w./-]*", rest, re.ASCII)
        words, rest = (
            ["pytest", place[0] if place else "."] * bool(tests or place),
            rest.replace(place[0], " ") if place else rest,
        )
    errand = _for_words(words)
    if errand and errand.tool == "execute_test_file":
        rest = re.sub(_TESTS + r"|\bon\b|[里中下]", " ", rest, flags=re.IGNORECASE)
    return errand if errand and (_is_filler(rest) or _add_arguments(rest, prose, errand)) else None


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command.strip().removeprefix("$ "))
    except ValueError:
        return []


def _for_words(words: list[str]) -> Errand | None:
    if not words or _SHELL_SYNTAX & set(words):
        return None
    direct = words[0].endswith(".py")
    words = words[2:] if words[1:3] == ["-m", "pytest"] else ["python", *words] if direct else words
    is_test = direct and len(words) == 2 and re.fullmatch(r"(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py", words[1])
    targets = [word for word in words[1:] if word not in ("-q", "-v")]
    if is_test or (words[0] == "pytest" and len(targets) < 2 and not re.search(r"^-|::", "".join(targets))):
        return Errand("", "execute_test_file", {"filename": "".join(targets) or "."})
    if words[0] in ("python", "python3", "py") and words[1:] and words[1].endswith(".py"):
        return Errand("", "run_python_script", {"path": words[1], "args": words[2:]})
    return Errand("", "execute_shell_command", {"command": words})


def _is_filler(text: str) -> bool:
    return not re.sub(_RUN_FILLER, "", text, flags=re.IGNORECASE)


def _add_arguments(text: str, prose: Prose, errand: Errand) -> bool:
    found = re.search(
        rf"(?:\b(?:with|passing)(?: the)?(?: arg(?:ument)?s?)?|参数[为是]?[:：]?|传入(?:参数)?)\s*((?:[ -~]|{LITERAL}|[和、])+)$",
        text.strip(),
    )
    if not found or "args" not in errand.arguments or not _is_filler(text.strip()[: found.start()]):
        return False
    words = [word for word in re.split(r"[\s和、]+", found[1]) if word not in ("", "and", "as", "arguments")]
    if re.match(r"[A-Z_]+=", "".join(words)):
        return False  # a variable, not an argument
    if "arg" not in text and any(re.fullmatch(r"[a-z]+", word) for word in words[:1]) and text.isascii():
        return False  # "with no input", "with a timeout"
    errand.arguments["args"] += [
        part
        for word in words
        for part in (
            _words(prose.string(word)) if prose.restore(word).startswith("`") else [prose.string(word)]
        )
    ]
    return True


def _from_model(
    clause: str, prose: Prose, model: Model, source: str, plan: Plan, checking: bool
) -> list[Rule]:
    """The model picks out the text to look for. Code sees to it that the clause asks for nothing more."""
    typed = prose.restore(clause)
    more = r"\b(?:line|times|twice|once|before|after|order|only|exact\w*|or|if|unless|than|start\w*|end\w*|case|std\w+|json|exit\w*)\b|[行次先后序只仅或]|如果|错误|退出"
    if not (model.available and (checking or re.search(PRINTS, clause, re.I))) or re.search(
        f"{NEGATION}|{more}|{FILE}", clause, re.I | re.A
    ):
        return []
    stated = [prose.string(it) for it in re.findall(LITERAL, clause)] or re.findall(
        r"(?<=\s)[A-Z0-9][\w.%-]*(?: [A-Z0-9][\w.%-]*)*", clause, re.A
    )
    if len(stated) != 1:
        return []
    events.emit(events.Step("Asking the model what a clause asks for"))
    properties = {"asks": {"type": "string", "enum": ["printed text", "exit code", "something else"]}}
    schema = {"type": "object", "properties": properties, "required": ["asks"], "additionalProperties": False}
    try:
        asks = ask_json(model, render("rule", clause=typed), schema, max_tokens=20)["asks"]
    except UnusableReply:
        return []
    value = stated[0] if re.search(LITERAL, clause) else prose.value(stated[0])
    rule = (
        Rule("contains", value, source)
        if asks == "printed text"
        else Rule("exit_code", value)
        if asks == "exit code" and isinstance(value, int)
        else None
    )
    plan.remarks += [f'The model took "{typed}" to mean: {rule}.'] * bool(rule)
    return [rule] if rule else []
