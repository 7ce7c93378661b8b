"""A target with no browser: pages are written as indented text, and lines run against those.

== users                  a page, with its title; the first is the start
heading Users             a role, then a name
button Delete ? Sure      clicking it opens the browser's own dialog
link Home > home          clicking it, or pressing Enter in it, leads to that page
"""

import re
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

from casewright.cases.screen.performer import Performer
from casewright.cases.screen.script import Script
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.sources.kinds import Case, Step
from casewright.sources.screens import read_screen
from casewright.targets.screen.driver import Assertion, Driver
from casewright.targets.screen.secrets import Secrets
from casewright.targets.screen.tree import page_tree

START = "page.goto(BASE_URL)"
_LINE = re.compile(r"( *)(\w+) ?(.*?)(?: \? (.*?))?(?: > (.*))?")


def _pages(text):
    pages, references = {}, count(1)
    for line in filter(str.strip, dedent(text).splitlines()):
        if line.startswith("== "):
            holders = [pages.setdefault(line[3:], [])]
            continue
        indent, role, name, asks, leads = _LINE.fullmatch(line).groups()
        node = {"role": role, "ref": f"e{next(references)}", "children": [], "asks": asks, "leads": leads}
        node["text" if role == "paragraph" else "name"] = name
        del holders[len(indent) // 2 + 1 :]
        holders[-1].append(node)
        holders.append(node["children"])
    return pages


def _walk(nodes):
    for node in nodes:
        yield node
        yield from _walk(node["children"])


class FakeDriver(Driver):
    """An element is written as its name, or as "row/name". `done` lists what really happened to the pages."""

    fixture, helpers, errors = "page", (), ()
    verbs = frozenset(
        {"click", "type", "press", "select", "check", "drag", "visit", "upload", "wait", "pause"}
        | {"accept_dialog", "dismiss_dialog"}
    )
    observes = frozenset({"text", "title", "items", "column", "cell", "names", "dialogs"})
    settling, awaiting_replies = ("wait_until_still(page)",), ("wait_for_replies(page)",)
    environment = None

    def __init__(self, pages, **options):
        super().__init__(GenerateOptions(**options), {})
        self._pages, self._answer, self._accepts = _pages(pages), "accept=False", False
        self._logins, self.at, self.done = {}, "", []
        self.scope |= {
            "BASE_URL": "/",
            "page": SimpleNamespace(goto=self._goto),
            "dialogs": [],
            "answering": self._answering,
            "sees": self._sees,
            "observe": self._observe,
            "attempts": lambda: [nullcontext()],
            "resumed": self._resumed,
            "remember_login": self._remember_login,
            "logins_of": lambda _: self._logins,
            **dict.fromkeys(("wait_until_still", "wait_for_replies", "forget_login"), lambda _: None),
        }
        verbs = ("click", "fill", "press", "select", "check", "uncheck", "unfold", "hover", "double_click")
        verbs += ("drag", "upload", "scroll", "scroll_to_text", "back", "reload", "close_tab", "pause")
        self.scope |= {verb: self._action(verb) for verb in verbs}

    def _action(self, verb):
        def act(*arguments):
            self.done.append((verb, *arguments))
            self.scope["dialogs"].clear()
            element = next((it for it in self.screen().elements if (self._name(it),) == arguments[:1]), None)
            node = next((it for it in _walk(self._nodes) if element and it["ref"] == element.ref), None)
            if node and verb in ("click", "press", "unfold"):
                self.writes += 1
                if node["asks"]:
                    self.scope["dialogs"].append(node["asks"])
                if node["leads"] and (self._accepts or not node["asks"]):
                    self.at = node["leads"]

        return act

    def _goto(self, address):
        self.at = "" if address == "about:blank" else address.strip("/") or next(iter(self._pages))

    @contextmanager
    def _answering(self, page, accept, text=None):
        self._accepts = accept
        yield self.scope["dialogs"]
        self._accepts = False

    def _resumed(self, page, name):
        if name not in self._logins:
            self._logins[name] = None
            return False
        assert self._logins[name], "it was refused before"
        self.at = self._logins[name]
        return True

    def _remember_login(self, page, name, variable):
        assert not self._sees("login_form")
        self._logins[name] = self.at

    def _sees(self, kind, stated="", row=""):
        screen = self.screen()
        if kind == "login_form":
            return any(it.name == "Password" for it in screen.elements)
        if kind == "rows":
            return len({it.row for it in screen.elements if it.role == "cell"}) == stated
        return any(stated in it.name and (not row or row in it.row) for it in screen.elements)

    def _observe(self, kind, of=""):
        if kind == "dialogs":
            return self.dialogs
        nodes = [it for it in self.tree().walk() if not of or of == f"{it.role} {it.name}".strip()]
        assert nodes, f"there is no {of}"
        return "\n".join(nodes[0].texts) if kind == "text" else nodes[0].texts

    @property
    def _nodes(self):
        return self._pages.get(self.at, [])

    @staticmethod
    def _name(element):
        return "/".join(filter(None, dict.fromkeys([*element.row[:1], element.name]))) or element.role

    def screen(self):
        screen = read_screen(self._nodes, self.at)
        self.known_texts.update(it.name for it in screen.elements)
        if any(it.role == "table" for it in screen.lists):
            self.with_list[screen.heading] = screen
        return screen

    def tree(self):
        return page_tree(self._nodes, self.screen())

    def locate(self, element):
        return repr(self._name(element))

    def begin(self):
        return [] if self.at else self.do("visit")

    def do(self, verb, element=None, value=""):
        if verb == "wait":
            return list(self.settling)
        if verb == "visit":
            return self.run(f"page.goto({value})" if value.strip('"') else START)
        self.before = self.at, self.screen()
        arguments = [self.locate(element)] if element else []
        if value and verb not in ("click", "unfold", "check"):
            arguments.append(value)
        line = f"{'fill' if verb == 'type' else verb}({', '.join(arguments)})"
        [asking] = self.run(f"with answering(page, {self._answer}) as dialogs:\n    {line}")
        return [asking if self.dialogs else line]

    def expect_dialog(self, accept, text):
        self._answer = f"accept={accept}, text={text}" if text else f"accept={accept}"

    def answering(self, action, answer=None):
        self.expect_dialog(answer is not None, answer)
        return f"with answering(page, {self._answer}) as dialogs:\n    {action.splitlines()[-1].strip()}"

    @property
    def dialogs(self):
        return list(self.scope["dialogs"])

    def assertion(self, wanted):
        stated = wanted.stated if wanted.kind != "page" else wanted.element.name if wanted.element else ""
        arguments = [wanted.kind, *([stated] if stated != "" else []), *filter(None, [wanted.row])]
        negation = "not " if wanted.negated else ""
        return Assertion([f"assert {negation}sees({', '.join(map(repr, arguments))})"])

    def observation(self, query):
        if query.node and query.node.role == "paragraph" and not query.is_present:
            raise NotUnderstood("that element cannot be found again")
        of = f", {f'{query.node.role} {query.node.name}'.strip()!r}" if query.node else ""
        return f"observe({query.kind!r}{of})"

    def is_concealed(self, field):
        return field.name == "PIN"

    def screenshot(self):
        return b"\x89PNG"

    def fixtures(self):
        return ""

    def started(self):
        return nullcontext()

    def session(self):
        self.at, self.done = "", []
        return nullcontext()


def played(pages, steps, expected="", *, given=(), model="none", secrets=None, drafted=False, **options):
    """The script of a case. `pages` may be a driver that an earlier case has used."""
    driver = pages if isinstance(pages, FakeDriver) else FakeDriver(pages, **options)
    secrets = secrets or Secrets(driver.options)
    driver.scope["os"].environ = secrets.values
    *first, last = steps.split("\n")
    case = Case(
        "t", "w", [*map(Step, first), Step(last, expected)], preconditions=list(given), drafted=drafted
    )
    script = Script(case, Performer(driver, Model(model), secrets, Path.cwd()))
    with driver.session():
        script.play()
    return script


def actions(script):
    """Its lines after the start, without those that wait."""
    return [it for it in script.lines if it != START and not it.startswith("wait_")]
