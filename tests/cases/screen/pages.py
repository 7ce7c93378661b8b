"""Pages that are answered inside the browser, and a model that is scripted by what it is shown."""

import json
import re
from pathlib import Path

from casewright.cases.screen.performer import Performer
from casewright.cases.screen.script import Script
from casewright.models.model import Model
from casewright.sources.kinds import Case, Step
from casewright.targets.screen.secrets import Secrets
from tests.doubles import scripted

SITE = "http://127.0.0.1:1"


def table(*rows, head="Name|Price"):
    body = "".join("<tr><td>" + "<td>".join(row.split("|")) for row in rows)
    return f"<table><thead><tr><th>{'<th>'.join(head.split('|'))}<tbody>{body}</table>"


def go(script):
    return f'<button onclick="{script}">Go</button>'


def play(driver, steps, result, html, model="none", passwords=()):
    secrets = Secrets(driver.options)
    for password in passwords:
        secrets.add(password)
    driver.scope["os"].environ = secrets.values
    *first, last = steps.split("\n")
    case = Case("t", "w", [*map(Step, first), Step(last, result)])
    script = Script(case, Performer(driver, Model(model), secrets, Path.cwd()))
    driver.scope["page"].route(
        "**", lambda it: it.fulfill(body=html, content_type="text/html; charset=utf-8")
    )
    script.play()
    return script


def act(do, element="", value="", words="", **more):
    """`element` is the start of its line in the outline. Without `words`, the action claims the whole step."""
    return {"do": do, "element": f"<<{element}>>" if element else "", "value": value, "words": words, **more}


def reader(*plans, check="", true=(), false=(), done=True):
    """Gives the plans in turn. In them and in the check, <<text>> becomes the reference of that line."""
    pending = list(plans)

    def with_references(reply, prompt):
        def reference(found):
            start, _, position = found[1].replace('\\"', '"').partition("@")
            references = re.findall(rf"\[(e\d+)\] {re.escape(start)}", prompt)
            return references[int(position or -1)] if references else "e999"

        return re.sub("<<(.*?)>>", reference, json.dumps(reply, ensure_ascii=False))

    def answer(prompt):
        if prompt.startswith("You carry out"):
            step = re.search(r"The step to do now:\n(.*)", prompt)[1]
            plan = pending.pop(0) if len(pending) > 1 else pending[0]
            actions = [it | {"words": it["words"] or step} for it in plan]
            is_done = done and plan is plans[-1]
            return with_references({"actions": actions, "done": is_done, "unclear": ""}, prompt)
        if prompt.startswith("You turn"):
            return with_references({"clauses": [{"steps": [], "checks": [check], "unclear": ""}]}, prompt)
        names = json.loads(re.search(r'^\{"words".*', prompt, re.MULTILINE)[0])["variables"]
        worlds = {
            kind: [dict(zip(names, it if isinstance(it, tuple) else [it], strict=True)) for it in values]
            for kind, values in (("true", true), ("false", false))
        }
        return json.dumps({"clauses": [{"objection": "", **worlds}]})

    return scripted(answer)
