"""Expectations as waiting Playwright assertions."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from casewright.prose import NotUnderstood
from casewright.sources.screens import FIELDS, SWITCHES
from casewright.targets.screen.driver import Assertion, Expectation
from casewright.targets.screen.patterns import exactly, phrase, spelling

if TYPE_CHECKING:
    from casewright.targets.web.driver import WebDriver

STILL = "wait_until_still(page)"
_DIALOG = "drawn(page.locator('dialog, [role$=dialog]'))"
_ONE_FIELD = "xpath=ancestor-or-self::*[count(.//input[not(@type='hidden')] | .//select | .//textarea) = 1][ancestor::body]"
_PATH_ENDS = r"/?(\?|#(?!/.)|$)"


@dataclass
class Assertions:
    """Has a method for each kind of observation."""

    driver: "WebDriver"
    wanted: Expectation

    def _expect(self, subject: str, matcher: str = "be_visible()") -> list[str]:
        if self.wanted.negated:
            return [STILL, f"expect({subject}).not_to_{matcher}"]
        return [f"expect({subject}).to_{matcher}"]

    def _exists(self, locator: str) -> bool:
        return bool(self.driver.count(locator))

    def _shown_in(self, place: str) -> str:
        at_start = ", at_start=True" if self.wanted.test == "starts" else ""
        return f"shown({place}, {self.wanted.text!r}{at_start})"

    def _whole(self, whole: str, part: str) -> Assertion:
        """A name inside a longer one, as Apple is in "Apple pie", shows neither that it is there nor that it is not."""
        lines = self._expect(part if self.wanted.negated else whole)
        return Assertion(lines, lambda: self._exists(part) and not self._exists(whole))

    @property
    def _element(self) -> str:
        assert self.wanted.element
        return self.driver.locate(self.wanted.element)

    def text(self) -> Assertion:
        pattern = phrase(self.wanted.text)
        if not self.wanted.area and any(map(pattern.search, self.driver.dialogs)):
            return self.dialog_text()
        frames = next((it.frames for it in self.driver.screen().elements if pattern.search(it.name)), ())
        place = self.driver.frame(frames)
        found = self._shown_in(place)
        if not self.wanted.area:
            return Assertion(self._expect(found))
        # Halves of a page are too rough a measure to contradict anyone.
        placed = f"assert lies_at({place}, {self.wanted.text!r}, {self.wanted.area!r})"
        return Assertion([*self._expect(found), placed], lambda: self._exists(found))

    def dialog_text(self) -> Assertion:
        if self.driver.dialogs:
            said = f"phrase({self.wanted.text!r}).search(' '.join(dialogs))"
            return Assertion([f"assert {'not ' if self.wanted.negated else ''}{said}, dialogs"])
        # A page may draw a dialog without saying that it is one.
        return Assertion(
            self._expect(self._shown_in(_DIALOG)),
            lambda: not self._exists(_DIALOG) and self._exists(self._shown_in("page")),
        )

    def beside(self) -> Assertion:
        anywhere = self._shown_in("page")
        return Assertion(
            self._expect(self._shown_in(f"around({self._element})")),
            lambda: self._exists(anywhere) and not self._exists(f"{anywhere}.locator({_ONE_FIELD!r})"),
        )

    def header(self) -> Assertion:
        headers = "page.get_by_role('columnheader')"
        return Assertion(self._expect(self._shown_in(headers)), lambda: not self._exists(headers))

    def _rows(self) -> tuple[str, list[str]]:
        """Those of the list, and the lines that show that the list is there."""
        screen, container = self.driver.screen(), self.wanted.element
        main = "page.get_by_role('main')" if any(it.area == "main" for it in screen.elements) else "page"
        if container is None:
            return f"rows({main})", []
        if not container.ref:  # an empty list takes up no room
            empty = f"{main}.get_by_role({container.role!r}).filter(has_not=page.get_by_role('listitem'))"
            return f"{empty}.get_by_role('listitem')", [f"expect({empty}.first).to_be_attached()"]
        place = f"{main}.get_by_role({container.role!r})"
        if container.frames or self.driver.count(place) != 1:
            place = self._element
        rows = f"{place}.get_by_role('listitem')" if container.role == "list" else f"rows({place})"
        return rows, [f"expect({place}).to_be_attached()"]

    def rows(self) -> Assertion:
        rows, is_there = self._rows()
        counted = self._expect(rows, f"have_count({self.wanted.stated})")
        return Assertion([STILL, *counted] if self.wanted.stated else [STILL, *is_there, *counted])

    def members(self) -> Assertion:
        rows, is_there = self._rows()
        found = self._whole(f"row_of({rows}, {self.wanted.text!r}).first", self._shown_in(rows))
        return Assertion([*is_there, *found.lines], found.is_unsure) if self.wanted.negated else found

    def _row(self) -> str:
        rows, name = self._rows()[0], self.wanted.row
        row = f"row_of({rows}, {name!r})"
        count = self.driver.count(row)
        if count > 1:
            raise NotUnderstood(f'{count} rows hold "{name}"')
        if not count and self._exists(f"shown({rows}, {name!r})"):
            raise NotUnderstood(f'"{name}" is only a part of what a row says')
        return row

    def row(self) -> Assertion:
        row = self._row()
        is_there = [f"expect({row}).to_be_visible()"] if self.wanted.negated else []
        return Assertion([*is_there, *self._expect(self._shown_in(row))])

    def cell(self) -> Assertion:
        row, text = self._row(), self.wanted.text
        if self._exists(f"{row}.locator('[colspan], [rowspan]')"):
            raise NotUnderstood("the row has merged cells")
        cell = f"cell({row}, {self.wanted.column!r})"
        lines = [f"expect({row}).to_be_visible()", *self._expect(cell, f"have_text(exactly({text!r}))")]
        if text and not self.wanted.negated:  # have_text reads hidden text too
            lines += self._expect(f"drawn({cell}.get_by_text(exactly({text!r}))).first")
        return Assertion(
            lines,
            lambda: self._exists(row) and self._exists(self._shown_in(cell)),
        )

    def title(self) -> Assertion:
        screen, text = self.driver.screen(), self.wanted.text
        # Testers call a page's first heading its title too.
        if phrase(text).search(screen.first_heading) and not exactly(text).search(screen.title):
            return self.heading()
        pattern = f"phrase({text!r})"
        if self.wanted.test == "equals":  # the name of the site may stand beside it
            part = rf"(^|[|·:–—]|\s-)\s*{spelling(text)}\s*($|[|·–—]|-\s)"
            pattern = f"re.compile({part!r}, re.IGNORECASE)"
        return Assertion(
            self._expect("page", f"have_title({pattern})"),
            lambda: not self.wanted.negated and bool(phrase(text).search(screen.title)),
        )

    def heading(self) -> Assertion:
        whole, part = (
            f"drawn(page.get_by_role('heading', name={pattern}({self.wanted.text!r}))).first"
            for pattern in ("exactly", "phrase")
        )
        return self._whole(whole, part) if self.wanted.test == "equals" else Assertion(self._expect(part))

    def page(self) -> Assertion:
        if self.wanted.element:
            return Assertion([f"expect({self._element}).to_be_visible()  # recorded"])
        return Assertion([f"expect(page).to_have_title({self.driver.screen().title!r})  # recorded"])

    def url(self) -> Assertion:
        stated = urlsplit(self.wanted.text)._replace(scheme="", netloc="").geturl().rstrip("/")
        part = re.escape(stated)
        within = part + (r"(?![\w-])" if stated[-1:].isalnum() else "")
        ending = part + ("(&|#|$)" if "?" in stated else _PATH_ENDS)
        base = f"({re.escape(self.driver.base_path)})?" if self.driver.base_path else ""
        # /login?next=/home/ is not /home/, so only "contains" looks into the query.
        patterns = {
            "leads_through": within,
            "ends_in": f"^[^?]*{ending}" if stated.startswith("/") or not stated else ending,
            "is_at": f"^[^/]*//[^/]*{base}(/#)?{ending}",
        }
        if not stated:
            patterns["leads_through"] = patterns["ends_in"] = patterns["is_at"]
        return Assertion(
            self._expect("page", f"have_url(re.compile({patterns[self.wanted.test]!r}))"),
            lambda: (
                self.wanted.test == "is_at" and bool(stated and re.match(f"[^?]*{within}", self.driver.url))
            ),
        )

    def stays(self) -> Assertion:
        if self.driver.before is None:
            raise NotUnderstood("no step could have left the page")
        url, screen = self.driver.before
        path = urlsplit(url).path.removeprefix(self.driver.base_path)
        ending = "^[^?#]*" + re.sub(r"\d+", r"\\d+", re.escape(path)) + r"(\?|#|$)"
        lines = [STILL, f"expect(page).to_have_url(re.compile({ending!r}))"]
        if not screen.first_heading:
            return Assertion(lines)
        # A script can draw another page at the same address.
        same = f"page.get_by_role('heading', name={screen.first_heading!r}, exact=True).first"
        lines.append(f"expect({same}).to_be_visible()  # recorded")
        return Assertion(lines, lambda: self.driver.url == url)

    def login_form(self) -> Assertion:
        return Assertion([STILL, *self._expect("page.locator('input[type=password]').first")])

    def dialog(self) -> Assertion:
        if self.driver.dialogs and self.wanted.test != "is_open":
            return Assertion(["assert not dialogs, dialogs" if self.wanted.negated else "assert dialogs"])
        if self.wanted.test == "is_open" and not self.driver.has_had_dialog:
            raise NotUnderstood("no dialog was seen to open")
        return Assertion([STILL, *self._expect(f"{_DIALOG}.first")])

    def element(self) -> Assertion:
        if element := self.wanted.element:
            # A styled checkbox or dropdown is often a transparent control over its picture.
            is_field = element.role in FIELDS | SWITCHES
            return Assertion(self._expect(self._element if is_field else f"drawn({self._element})"))
        whole, part = (
            f"drawn(page.get_by_role({self.wanted.role!r}, name={pattern}({self.wanted.text!r}))).first"
            for pattern in ("exactly", "phrase")
        )
        return self._whole(whole, part)

    def checked(self) -> Assertion:
        return Assertion(self._expect(self._element, "be_checked()"))

    def enabled(self) -> Assertion:
        return Assertion(self._expect(self._element, "be_enabled()"))

    def value(self) -> Assertion:
        text, is_whole = self.wanted.text, self.wanted.test == "equals"
        if self.wanted.element and self.wanted.element.options:
            pattern = f"exactly({text!r})" if is_whole else f"phrase({text!r})"
            return Assertion(
                self._expect(f"{self._element}.locator('option:checked')", f"have_text({pattern})")
            )
        pattern = repr(text) if is_whole else f"phrase({text!r})"
        return Assertion(self._expect(self._element, f"have_value({pattern})"))
