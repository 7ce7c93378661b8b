"""Reading a step, in English or Chinese, as actions. What they are done to is settled on the screen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from casewright.agent.screen.choosing import Target
from casewright.agent.screen.vocabulary import meanings
from casewright.chains.ui.phrasing import plain_step
from casewright.chains.ui.wording import ADDRESS, TOKEN, Sentence, pattern
from casewright.prose import LITERAL

_VALUE = rf"(?:{LITERAL}|{TOKEN})"
_CLICK = r"(?:left-)?click|tap|press|hit|push|点击|单击|点按|轻触|点一下|点开|点|按下|按"
_TYPE = r"type(?: in)?|enter|input|fill(?: in| out)?|put|write|re-?(?:type|enter)|repeat|输入(?!框)|填写|填入|录入|键入|填上?"
_OPEN = r"(?:re-?)?open|visit|(?:go|navigate|browse|return|switch|get)(?: back)? to|launch|load|打开|访问|进入|前往|跳?转到|回到|返回到?(?=.)|切换到|启动"
_LOGIN = r"\b(?:log|sign)(?:s|ged|ed)?[ -]?(?:back )?(?:in(?:to)?|on)\b(?! (?:page|screen|form|button|link))|(?<!退出)登[录陆入](?![页界框表按])"
_VERBS = (
    rf"{_CLICK}|{_TYPE}|{_OPEN}|double[ -]?click|select|choose|pick|(?:un)?(?:check|tick)|upload|attach|wait|go back|clear"
    r"|set|change|leave|save|submit|confirm|accept|dismiss|cancel|search|log|sign|scroll|hover|close|delete|add|create"
    r"|refresh|reload|verify|look|rename|replace|双击|选择|选中|勾选|取消|上传|等待|返回|清空|保存|提交|确认(?!密码)|搜索|登录"
    r"|退出|滚动|关闭|删除|刷新|查看|[在把将]"
)
_BREAK = pattern(
    rf"[,，;；。\n]|\.(?: |$)|\bthen\b|然后|接着|(?: and(?! (?:continue|add another))|并且?|(?<![最之然称名])之?后|再(?!次)) ?(?=(?:then |再|直接)?(?:{_VERBS})(?![a-z]))"
)
_LEADING = pattern(
    r"^(?:(?:and|when|given|now|first(?! name)|next(?= \w)|finally|please|also|i|we|you|the user|try to|attempt to|clean ?up:?)\s+"
    r"|首先|最后(?!一)|并|再次?(?=[点打输进搜登访])|重新|直接|尝试|只|仅|分别|清理[:：]?|用户(?=点击|打开|输入|进入))+"
)
_PLACE = pattern(
    r"^(?:(?:on|in|from|at) (?:the )?.{1,50}?\b(?:page|screen|list|sidebar|dialog|form|results?|header|corner)\b(?! (?:field|box))"
    r"|在[^输填]{0,30}?(?:页面?|(?<!下拉)列表|界面|侧边栏|弹窗|对话框|表单|结果)[中里上]?(?![的面]))\s*"
)
_PATH = re.compile(r"\s*(?:-?->|→|›|»|>)\s*")
_KEYS = {
    "enter|return|回车": "Enter", "esc|escape": "Escape", "tab": "Tab", "space|空格": "Space",
    "backspace|退格": "Backspace", "(?:arrow ?)?down": "ArrowDown", "(?:arrow ?)?up": "ArrowUp",
}  # fmt: skip
_DIALOG = r"(?:dialog|alert|pop-?up|prompt|confirmation|弹窗|弹框|对话框|确认框|提示框)"
# The first that matches the whole clause reads it.
_FORMS = [
    ("expect", r"(?:(?:verify|make sure|ensure|assert|expect|(?:check|confirm) (?:that|if|whether))\b|验证(?!码)|校验)(?: that)? ?(?P<value>.+)"),
    ("expect", r"(?P<value>.*(?:\bshould\b|(?<![响对相])应(?!用)).+)"),
    ("expect", r"(?:check|confirm|确认|检查) ?(?P<value>.*(?:\b(?:is|are|shows|contains|appears)\b|显示|出现|存在|包含).*)"),
    ("nothing", r"(?:do not|don't) (?!enter|fill|type).*|(?:不要?|无需|[保确][证保]不)(?!填|输入|勾选).*|(?:note|remember|write down) .*|记[下住录].*|(?:so that|to avoid) .*"),
    ("append", rf"(?:add|append) (?P<value>{_VALUE}) to (?:the end of )?(?P<target>.*\bname|.* field|.*title)"),
    ("append", rf"在?(?P<target>.+?)(?:末尾|后面?)(?:追加|加上?|添加) ?(?P<value>{_VALUE})"),
    ("wait", r"(?:wait(?: for| until)?|等待|等)(?P<value>.*)"),
    ("nothing", r"(?:switch to|切换到) ?(?:the )?(?:new (?:tab|window)|i?frame.*|新的?(?:标签页?|窗口))|(?:open|start|launch) (?:a |the )?(?:new )?browser.*|打开(?:新的?)?浏览器|.*\b(?:unchanged|as (?:it is|they are)|defaults?)|.*(?:保持|使用)(?:默认值?|不变)|不(?:[做作]任何)?修改.*"),
    ("close_tab", r"close (?:the |this )?(?:new |current )?(?:tab|window)|关闭(?:新的?|当前|该)?(?:标签页?|窗口)|(?:switch|go) back to the (?:first|original|previous) (?:tab|window)"),
    ("back", r"(?:go|navigate) back|(?:press|click|tap|use) (?:the )?(?:browser|system|device)(?:'s)? back.*|press back|back|(?:点击)?(?:浏览器的?)(?:返回|后退)(?:按钮)?|返回(?:上一[页级])?|后退|按返回键"),
    ("reload", r"(?:refresh|reload)(?: the page)?|刷新(?:当前)?(?:页面)?"),
    ("logout", r"(?:log|sign) ?(?:out|off)|退出(?:登录|系统)?|登出|注销"),
    ("press", rf"(?:press|hit|按下?|敲)? ?(?:the )?(?P<value>{'|'.join(_KEYS)}|(?:ctrl|control|alt|shift)\+\w+) ?(?:key|键)?(?: to \w+|搜索|提交|确认)?"),
    ("confirm", rf"(?:accept|confirm)(?: (?:the|it)\b.*| deletion)?|(?:确认|接受)(?:删除|操作|提交|{_DIALOG})?|(?:click|press) (?:ok|yes) (?:in|on) the .*{_DIALOG}|在.*{_DIALOG}[中里上]?(?:点击|选择)(?:确[定认]|是)"),
    ("dismiss", rf"(?:dismiss|cancel|close) the .*{_DIALOG}|(?:取消|关闭){_DIALOG}"),
    ("upload", rf"(?:upload|attach) (?:the )?(?:file )?(?P<value>{_VALUE})(?: (?:to|in|into|as|via|with|using) (?P<target>.+))?"),
    ("upload", rf"(?:在?(?P<target>.+?)[中处]?)? ?上传(?:文件|图片|附件)? ?(?P<value>{_VALUE})"),
    ("scroll", r"(?:(?:scroll|swipe)(?: down| up)? (?:to|until)|(?:向[上下])?(?:滚动|滑动|下滑|上滑)(?:页面)?[到至]|find|locate|找到) ?(?P<target>.+)"),
    ("hover", r"(?:hover(?: over| on)?|(?:鼠标)?悬停[在到]?|鼠标移[到至]) ?(?P<target>.+)"),
    ("double_click", r"(?:double[ -]?click(?: on)?|双击) ?(?P<target>.+)"),
    ("uncheck", r"(?:uncheck|untick|deselect|turn off|取消勾选|取消选中|不勾选) ?(?P<target>.+)"),
    ("look", r"(?:look at|observe|read|review|view|check(?= the .*(?:list|page|results?|message|table)$)|查看|观察|检查) ?(?P<target>.*)"),
    ("check", r"(?:(?:check|tick|turn on)\b|(?:在(?:列表|结果)中)?(?:勾选|勾上)) ?(?P<target>.+)"),
    ("search", r"(?:search(?: \w+)? for|search|搜索|查询|查找)(?![框栏按结])(?:关键[字词]|用户名?|(?: the)? (?:user|term|keyword))?[:： ]*(?P<value>(?!box|field|bar)(?:(?!输入).)+)"),
    ("clear", r"(?:leave|keep) (?P<target>.+?) (?:empty|blank)|(?:clear|empty|清空|不填写?|不输入) ?(?P<target2>.+)|(?:do not|don't) (?:enter|fill in) (?P<target3>.+)"),
    ("clear", r"[把将]?(?P<target>.*?)[都均也]?(?:留空|(?:保持)?为空|不填写?|不输入|清空|置空)"),
    ("select", r"(?:select|choose|pick) (?P<value>.+?) (?:from|in|as|for|under) (?P<target>.+)"),
    ("select", r"(?:in|from|under) (?P<target>.+?) (?:select|choose|pick) (?P<value>.+)"),
    ("select", r"(?:select|choose|pick|选择|选中)(?: the)? ?(?P<target>action|动作|操作)? ?(?P<value>.+)"),
    ("select", r"(?!点击|单击)[在从]?(?P<target>.+?)[中里]?(?:选择|选中|选)(?!框)(?P<value>.+)"),
    ("open", rf"(?:{_OPEN})(?![a-z]) ?(?P<target>.+)"),
    ("click", rf"(?:{_CLICK}|follow|use)(?![a-z])(?: on)? ?(?P<target>.+)"),
    ("click_in_row", rf"(?:在|(?:in|on) )(?P<value>.+?) ?(?:{_CLICK}) ?(?P<target>.+)"),
    ("click_in_row", rf"(?P<value>(?:next to|beside) .+?) (?:{_CLICK}) (?P<target>.+)"),
    ("submit", r"(?P<target>save|submit|保存|提交)(?: (?:the|it)\b.*|表单|修改)?"),
    ("create", rf"(?:add|create) (?:an? |the )?(?:new )?(?P<target>\w+) (?:named |called )?(?P<value>{_VALUE})"),
    ("create", rf"(?:新建|新增|添加|创建)(?:一个)?(?:(?P<target>[^\x00-\x7f]+?)[:： ]*(?P<value>{_VALUE})|名为 ?(?P<value2>{_VALUE}) ?的(?P<target2>.+))"),
    ("delete", rf"(?:delete|remove|删除) ?(?P<target>.*{_VALUE}.*)"),
]  # fmt: skip
_TYPING = [
    rf"(?:set|change|update|edit|replace|overwrite) (?P<target>.+?)(?: from {_VALUE})? (?:to|with) (?P<value>.+)",
    r"rename (?P<target>).*?\bto (?P<value>.+)",
    r"fill(?: in| out)? (?P<target>.+?) with (?P<value>.+)",
    rf"(?:{_TYPE}) (?P<value>.+?) (?:in|into|as|for|to) (?P<target>.+)",
    rf"(?:in|into|for|as) (?P<target>.+?) (?:{_TYPE}) (?P<value>.+)",
    rf"(?:[把将]|修改|设置)?(?P<target>.+?)(?:从 ?{_VALUE} ?)?(?:修改|更改|改|设置|设|重命名)[为成][:： ]*(?P<value>.+)",
    rf"(?:修改|设置|{_TYPE}) ?(?P<target>.+?)(?:为|[:：=])[:： ]*(?P<value>.+)",
    rf"[在向往]?(?P<target>.+?)[中里内处]?[都均也]?(?:再次)?(?:{_TYPE})(?<![a-z])[:： ]*(?:(?:正确|错误|相同|不同|新)的?(?:密码|值)?|关键[字词])?[:： ]*(?P<value>.+)",
    rf"(?:{_TYPE}) ?(?P<target>.*?[^\x00-\x7f\ue000-\uf8ff]) ?(?P<value>{LITERAL}|[!-~][ -~]*)",
    rf"(?:{_TYPE}) ?(?P<target>(?:an? |the )?(?:valid|correct|right|wrong|invalid|incorrect) (?:username|password)|(?:正确|错误)的?(?:用户名|账号|密码))(?P<value>)",
    rf"(?:{_TYPE}) ?(?P<target>.+?) ?(?P<value>{LITERAL}|(?<= )\S+)",
    rf"(?:{_TYPE})(?P<target>) ?(?P<value>.+)",
    r"(?P<target>[^:：=]{1,30}?) ?(?:[:：=]|为) ?(?P<value>.+)",
]
_FIELD_FIRST = rf"(?P<target>.+?)(?: to| with)? ?(?P<value>{LITERAL}|(?<=[ \u4e00-\u9fff]){TOKEN}|(?<= )\S+)"
_STAMP = r"(?:(?:a |the )?(?:current )?(?:time ?stamp|random \w+|(?:unique )?suffix)|(?:当前)?时间戳|随机[数串字符后缀]*)"
_STAMP_MARK = rf"[<{{\[]+{_STAMP}[>}}\]]+"
_STAMPED = rf" ?(?:plus|\+|followed by|with|加上?) ?{_STAMP}"
_EXAMPLE = rf"[,，]? ?[(（]?(?:such as|e\.g\.,?|like|for example|[例比]?如|(?<=[(（]))[:： ]*(?P<stem>{_VALUE}|[\u4e00-\u9fff]+?(?=[加)）]))(?:{_STAMPED})?(?: will do)?[)）]?"
_UNIQUE = [
    rf"(?<=enter )(?:an? )?(?:new )?(?:unique|random|unused) (?P<field>\w+(?: ?name)?)(?:{_EXAMPLE})?(?! in)(?= *(?:$|[,.;\n]|and))",
    rf"(?:an? (?:new )?(?:unique|random|unused) \w+(?: ?name)?|(?:一个)?(?:不重[复名]|唯一|随机)的?[\u4e00-\u9fff]{{0,3}}?[名称值])(?:{_EXAMPLE})?",
    rf"(?P<stem>{LITERAL}|[\w.-]+)(?:{_STAMPED}|{_STAMP_MARK})",
]
_AND = re.compile(r" and |[和与及、]")
_USER = pattern(
    rf"(?:\bas|\bwith|\busing|[以用]|账[号户]|用户名?|管理员|^)[:： ]*(?:(?:the|an?|super ?user|administrator|user(?: ?name)?|account)\b[:( ]*)*"
    rf"(?!(?:the|an?|i|you|we|am|is|are|tester|super ?user|user|password|log\w*|sign\w*|already|valid|correct|wrong|to|have|has|not)\b)(?P<user>{LITERAL}|[\w.@+-]*\w)"
)
_PASSWORD = pattern(
    rf"(?:password|密码|口令)(?: is| ?[为是:：=])? ?(?P<password>{LITERAL}|(?!(?:and|field|box(?:es)?|is|in|to)\b){TOKEN})"
)
_PAIR = pattern(rf"(?P<user>{LITERAL}|\b[\w.@+-]+) ?/ ?(?P<password>{LITERAL}|(?![\w-]*/){TOKEN})")
# In "Password and Password confirmation", the last word is no value.
_FIELD_WORDS = {"password", "confirm", "name", "address"}
_WRONG = pattern(r"wrong|invalid|incorrect|错误")
_NOT = pattern(r"\bnot\b|\bwithout\b|\bnobody\b|\bno one\b|logged out|[未不无]")


@dataclass(frozen=True)
class Action:
    verb: str
    text: str  # the clause as it was typed
    target: Target = field(default_factory=lambda: Target(""))
    value: str | None = None  # None in a typing action: the right or the wrong credential
    unique: bool = False  # the value is a stem, to be given a new ending in each run

    @property
    def wants_wrong_value(self) -> bool:
        return bool(_WRONG.search(self.text))


def read_step(text: str) -> list[Action]:
    sentence = Sentence(text)
    actions: list[Action] = []
    sentence.text = plain_step(sentence.text)
    stems = _mark_unique_values(sentence)
    for clause in _clauses(sentence):
        typing = bool(actions) and actions[-1].verb in ("type", "clear")
        read = _read(clause, sentence, typing)
        saved = actions and actions[-1].verb == "create" and [it.verb for it in read] == ["submit"]
        actions += [] if saved else read
    return [replace(it, unique=it.value in stems and it.verb in ("type", "create")) for it in actions]


def _mark_unique_values(sentence: Sentence) -> set[str]:
    """Put a plain value in the place of "a unique name, such as QA plus a timestamp"."""
    stems = set()

    def value(found: re.Match[str]) -> str:
        parts = found.groupdict()
        stem = pattern(_STAMP_MARK).sub("", sentence.string(parts["stem"] or "test"))
        stems.add(stem)
        return f"{parts.get('field') or ''} {sentence.quote(stem)} "

    for form in _UNIQUE:
        sentence.text = pattern(form).sub(value, sentence.text)
    sentence.text = re.sub(
        LITERAL,
        lambda it: (
            value(re.match("(?P<stem>.)", it[0]) or it)
            if pattern(_STAMP_MARK).search(sentence.string(it[0]))
            else it[0]
        ),
        sentence.text,
    )
    sentence.text = re.sub(" +", " ", sentence.text)
    return stems


def read_precondition(text: str) -> list[Action]:
    """A state that no action brings about is taken on trust, with the verb "assume"."""
    sentence = Sentence(text)
    sentence.text, actions = plain_step(sentence.text), []
    for clause in _clauses(sentence):
        typed = sentence.restore(clause)
        place = pattern(
            r"(?:.*\b(?:on|at) |.*(?:位于|处于|停留在|已(?:打开|进入)|^在))(.+)|(.+) is open"
        ).fullmatch(clause)
        if pattern(r"none|n/a|无|[-—/]+").fullmatch(clause) or (
            _NOT.search(clause) and pattern("log|sign|登录").search(clause)
        ):
            continue
        if pattern(_LOGIN).search(clause) and not pattern(r"\bcan\b|可以?|能").search(clause):
            actions.append(_login(clause, sentence))
        elif place and pattern(rf"page|screen|list|页|界面|列表|{ADDRESS}").search(clause):
            actions.append(Action("open", typed, sentence.target(place[1] or place[2])))
        else:
            read = _read(clause, sentence, False)
            done = all(action.verb in ("open", "click", "create") for action in read)
            actions += read if done else [replace(_login(clause, sentence), verb="assume")]
    return actions


def _clauses(sentence: Sentence) -> list[str]:
    # A name such as Yes, I'm sure holds a comma, and so may the credentials of one login.
    text = pattern(
        r"\b(?:yes|no), [a-z][\w'’ ]+?(?= *(?:$|[,.;\n]|[^\x00-\x7f]| (?:on|to|button|link|and)\b))"
    ).sub(lambda found: sentence.quote(found[0]), sentence.text)
    text = pattern(rf"((?:{_LOGIN})[^,，;；。\n]*)[,，] ?((?:with )?(?:password|密码)(?!.{{0,3}}输入))").sub(
        r"\1 \2", text
    )
    text = pattern(rf"(?<=[用以])([^,，;；。\n]*)[,，] ?(密码 ?{_VALUE} ?登录)").sub(r"\1 \2", text)
    pieces = [_LEADING.sub("", piece.strip(" .")) for piece in _BREAK.split(text)]
    clauses: list[str] = []
    for piece in filter(None, pieces):
        opened = clauses and len(re.findall("[(（]", clauses[-1])) > len(re.findall("[)）]", clauses[-1]))
        lead_in = clauses and pattern(
            r"(?:in|on|for|from|under|next to) .*|在[^点输选]*[中里上行]"
        ).fullmatch(clauses[-1])
        if opened or (lead_in and not pattern(rf"\b(?:{_VERBS})\b").search(clauses[-1])):
            clauses[-1] += f" {piece}"
        else:
            clauses.append(piece)
    return clauses


def _read(clause: str, sentence: Sentence, typing: bool) -> list[Action]:
    typed = sentence.restore(clause)
    if pattern(_LOGIN).search(clause) and not pattern(
        rf"{_CLICK}|{_TYPE}|{_OPEN}|follow|verify|check|.*(?:should|应)"
    ).match(clause):
        return [_login(clause, sentence)]
    address = re.search(ADDRESS, typed.replace("“", " ").replace("”", " "))
    clause = re.sub(r" ?[(（][^()（）]*[)）]", "", clause)
    if not pattern(rf".*{_DIALOG}[中里上]?(?:点击|选择)(?:确[定认]|是)$").match(clause):
        clause = _LEADING.sub("", _PLACE.sub("", clause))
    if not clause:
        return []
    if swap := pattern(rf"[把将](.+?)[里中]的 ?({_VALUE}) ?[改换][成为] ?({_VALUE})").fullmatch(clause):
        return [
            Action("swap", typed, Target(swap[1], hints=sentence.string(swap[2])), sentence.string(swap[3]))
        ]
    if pattern(rf"(?:{_TYPE}) (?!key)|(?!{_CLICK}|{_OPEN}|.*[不应]).*(?:输入(?!框)|填[写入])").match(clause):
        return list(_typing(clause, sentence, typing)) or [Action("unknown", typed, sentence.target(clause))]
    for verb, form in _FORMS:
        if found := pattern(form).fullmatch(clause):
            parts = {name.rstrip("23"): part for name, part in found.groupdict().items() if part}
            if verb == "open" and address:
                return [Action("visit", typed, value=address[0])]
            return list(_actions(verb, parts.get("target", ""), parts.get("value", ""), typed, sentence))
    return list(_typing(clause, sentence, typing)) or [Action("unknown", typed, sentence.target(clause))]


def _actions(verb: str, target: str, value: str, typed: str, sentence: Sentence) -> Iterator[Action]:
    if verb in ("open", "click") and len(path := _PATH.split(target)) > 1:
        for part in path:
            clicked = pattern(rf"(?:{_CLICK}) ?(.+)").fullmatch(part)
            yield Action("open", typed, sentence.target(clicked[1] if clicked else part))
    elif verb == "click_in_row":
        row = sentence.target(
            value
            if "next to" in value or "beside" in value
            else f"in {value}"
            if value.endswith("row")
            else value.rstrip("中里上")
        ).row
        yield Action("click", typed, replace(sentence.target(target), row=row))
    elif verb == "clear":
        yield from (Action(verb, typed, sentence.target(part)) for part in _targets(target))
    elif verb == "press":
        named = (key for words, key in _KEYS.items() if pattern(words).fullmatch(value))
        yield Action(verb, typed, value=next(named, re.sub("(?i)ctrl", "Control", value.title())))
    elif verb in ("expect", "wait"):
        yield Action(verb, typed, value=sentence.restore(value))
    else:
        quoted = re.findall(LITERAL, value)
        if verb == "click":  # "click Save to keep it"
            target = pattern(
                r" (?:to (?:confirm|save|submit|open|go)\b|without ).*|(?<=.)(?:进入|进行|确认删除$).*"
            ).sub("", target)
        yield Action(verb, typed, sentence.target(target), sentence.string(quoted[0] if quoted else value))


def _targets(words: str) -> list[str]:
    if pattern(r"both password|two password|password twice|两次的?(?:输入)?密码|两个密码|密码两次").search(
        words
    ):
        return ["password", "confirm password"]
    return [part.removeprefix("both ") for part in _AND.split(words)]


def _pair(clause: str, forms: list[str]) -> tuple[str, str] | None:
    found = next(filter(None, (pattern(form).fullmatch(clause) for form in forms)), None)
    return found and (found["target"].strip(), found["value"].strip())


def _typing(clause: str, sentence: Sentence, continues: bool) -> Iterator[Action]:
    """A clause may fill several fields: with a value each, or all with one."""
    verb = pattern(rf"(?:{_TYPE}) ?").match(clause)
    follow_on = [rf"(?P<value>{_VALUE}) (?:in|into|as|for) (?P<target>.+)", *_TYPING, _FIELD_FIRST]
    forms = follow_on if continues else _TYPING
    first, *rest = _AND.split(clause)
    pairs = [_pair(first, forms), *(_pair(part.strip(), follow_on) for part in rest)]
    if pattern(
        rf"(?:{_TYPE}) ?(?:an? |the )?(?:valid|correct|正确的?) ?(?:username and password|credentials|(?:用户名|账号)[和与、]?密码)"
    ).fullmatch(clause):
        pairs = [("username", ""), ("password", "")]
    elif verb and (both := _PAIR.fullmatch(clause[verb.end() :])):
        pairs = [("username", both["user"]), ("password", both["password"])]
    elif not all(pair and pair[0] and not _names_a_field(pair[1]) for pair in pairs):
        pairs = [_pair(clause, forms)]
    for target, value in filter(None, pairs):
        quoted = re.findall(LITERAL, value)
        value = quoted[0] if quoted else pattern(r"^(?:the )?(?:text|value|keyword) | again$").sub("", value)
        for part in _targets(target + " twice" * value.endswith(" twice")):
            yield Action(
                "type",
                sentence.restore(clause),
                sentence.target(part),
                sentence.string(value.removesuffix(" twice")) if value else None,
            )


def _names_a_field(value: str) -> bool:
    return bool(found := meanings(value)) and found <= _FIELD_WORDS


def _login(clause: str, sentence: Sentence) -> Action:
    """The user is its target, and the password its value."""
    pair, password = _PAIR.search(clause), _PASSWORD.search(clause)
    user = pair or _USER.search(_PASSWORD.sub("", clause))
    secret = password or pair or pattern(rf"\bas {_VALUE} with (?P<password>{_VALUE})$").search(clause)
    name = sentence.string(user["user"]) if user else ""
    return Action(
        "login", sentence.restore(clause), Target(name), secret and sentence.string(secret["password"])
    )


def passwords_in(text: str) -> list[str]:
    """Those of any wording, since all of a case's text goes into the file."""
    sentence = Sentence(text[:4_000])
    stated = [found["password"] for found in _PASSWORD.finditer(sentence.text)]
    # "Password confirmation" and the message after "password" are no passwords.
    found = [
        value
        for value in map(sentence.string, stated)
        if re.search(r"[\d_!@#$%-]", value) and " " not in value
    ]
    for action in read_step(text[:4_000]):
        if action.value and (
            action.verb == "login" or (action.verb == "type" and "password" in meanings(action.target.name))
        ):
            found.append(action.value)
    return found
