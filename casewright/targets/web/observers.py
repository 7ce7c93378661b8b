"""Functions that take plain values from a page. Their source is copied into the tests that call them."""

import re
import unittest
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Locator, Page, expect

from casewright.targets.screen.patterns import spelling
from casewright.targets.web.helpers import around, row_of, rows, shown


def only(place: Locator) -> Locator:
    """Nothing is read from an element that is missing, or from one of several."""
    expect(place.first, "An element of the check is not on the page").to_be_attached()
    if (count := place.count()) > 1:
        raise unittest.SkipTest(f"Not understood: {count} elements fit where the check means one.")
    return place


def texts_of(places: Locator) -> list[str]:
    """What each of those that are drawn shows. With no text, that is its field's value or its icon's name."""
    script = """all => {
        const isDrawn = it => it.checkVisibility({opacityProperty: !it.matches("input, select, textarea")})
            || getComputedStyle(it).display == "contents";
        const read = it => {
            const field = it.matches("select") ? it : it.querySelector("select");
            if (field?.innerText.trim() == it.innerText?.trim()) return field?.selectedOptions[0]?.label ?? "";
            const hosts = [it, ...it.querySelectorAll("*")].filter(it => it.shadowRoot);
            const inShadows = hosts.flatMap(it => [...it.shadowRoot.children]).filter(isDrawn).map(read);
            const typed = "textarea, input:not([type=password], [type=checkbox], [type=radio], [type=hidden])";
            const text = [it.innerText ?? it.textContent, ...inShadows].join("\\n").trim();
            const icons = [...it.querySelectorAll("img, [role=img]")].map(it => it.alt || it.ariaLabel || "");
            return text || (it.matches(typed) ? it : it.querySelector(typed))?.value || icons.join(" ").trim();
        };
        // innerText has transparent text too. An animation hides it without changing the document.
        const isClear = it => getComputedStyle(it).opacity == "0" || getComputedStyle(it).filter.includes("opacity(0)");
        const veils = [...all[0]?.ownerDocument.querySelectorAll(":not(input, select, textarea)") ?? []]
            .filter(isClear).map(it => it.animate({visibility: ["hidden", "hidden"]}, 60000));
        try {
            return all.filter(isDrawn).map(read);
        } finally {
            veils.forEach(it => it.cancel());
        }
    }"""
    return [text.replace("\xa0", " ") for text in places.evaluate_all(script)]


def text_of(place: Locator) -> str:
    return "".join(texts_of(only(place)))


def text_beside(field: Locator) -> str:
    """That of the part of the page that holds only this field, and of what follows up to the next control."""
    controls = (
        "descendant-or-self::*[self::input or self::select or self::textarea or self::button or self::label]"
    )
    holder = around(field) if around(only(field)).count() else field
    following = holder.locator("xpath=following-sibling::*")
    count = 0
    while count < following.count() and not following.nth(count).locator(f"xpath={controls}").count():
        count += 1
    return "\n".join([*texts_of(holder), *(text_of(following.nth(at)) for at in range(count))]).strip()


def names_of(places: Locator) -> list[str]:
    script = """all => all.map(it => (
        it.labels?.[0]?.innerText || it.innerText || it.ariaLabel || it.alt || it.title || it.placeholder
        || (["submit", "button", "reset"].includes(it.type) ? it.value : "")
    ).trim())"""
    return list(places.filter(visible=True).evaluate_all(script))


def the_row(among: Locator, name: str) -> Locator:
    """A name inside a longer one, as bob is in "bob smith", settles nothing."""
    if not row_of(among, name).count() and shown(among, name).count():
        raise unittest.SkipTest(f"Not understood: {name} is only a part of what a row says.")
    assert row_of(among, name).count(), f"No row holds {name}"
    return only(row_of(among, name))


def column_of(table: Locator, name: str, row: str = "") -> Locator:
    """The cells under a header, whose arrow comes, goes and turns as the table is sorted."""
    name = re.sub(r"^[\s↑-⯿]+|[\s↑-⯿]+$", "", name) or name
    header = table.get_by_role("columnheader", name=re.compile(rf"^[\s↑-⯿]*{spelling(name)}[\s↑-⯿]*$"))
    script = """it => {
        const headers = [...it.parentNode.children];
        return headers.slice(0, headers.indexOf(it)).reduce((sum, it) => sum + (it.colSpan ?? 1), 1);
    }"""
    expect(header.first, f"The table has no column {name}").to_be_attached()
    place = only(header).evaluate(script)
    among = the_row(rows(table), row) if row else rows(table)
    if rows(table).locator("xpath=*[@colspan > 1 or @rowspan > 1]").count():
        raise unittest.SkipTest("Not understood: the table has merged cells.")
    return among.locator(f"xpath=*[{place}]")


def value_of(field: Locator) -> str:
    """What is typed or chosen in a field, a dropdown or an editor."""
    script = """it => it.type == "password" ? "*".repeat(it.value.length)
        : it.selectedOptions ? [...it.selectedOptions].map(it => it.label).join(", ")
        : it.ariaValueNow ?? (it.matches("input, textarea, progress") ? String(it.value) : it.innerText.trim())"""
    return str(only(field).evaluate(script))


def values_of(fields: Locator) -> list[str]:
    return [value_of(field) for field in fields.filter(visible=True).all()]


def states_of(places: Locator, state: str) -> list[bool]:
    script = """(all, state) => all.map(it => it.matches({
        checked: ":checked, [aria-checked=true], [aria-pressed=true]",
        selected: ":checked, [aria-selected=true], [aria-current]:not([aria-current=false])",
        enabled: ":not(:disabled, [aria-disabled=true], [aria-disabled=true] *)",
        editable: ":read-write",
        expanded: "[aria-expanded=true], [open], [open] > summary",
        focused: ":focus",
        invalid: ":invalid, [aria-invalid=true]",
    }[state]))"""
    return list(places.evaluate_all(script, state))


def state_of(place: Locator, state: str) -> bool:
    return states_of(only(place), state)[0]


def style_of(place: Locator, name: str) -> str:
    return str(only(place).evaluate("(it, name) => getComputedStyle(it).getPropertyValue(name)", name))


def address_of(page: Page) -> str:
    """From the path on, since the host is only where the product runs today."""
    return unquote(urlsplit(page.evaluate("location.href"))._replace(scheme="", netloc="").geturl())
