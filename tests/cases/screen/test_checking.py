"""Each result on pages where it holds, where it does not, and where the page cannot tell."""

import pytest

from tests.cases.screen.pages import go, play, table

pytestmark = pytest.mark.real_server

HOLDS, FAILS, OPEN = "holds", "fails", "open"


def form(name="", email=""):
    return f"<div><label>Name <input></label>{name}</div><div><label>Email <input></label>{email}</div>"


TWO_TABLES = f"<h2>Open</h2>{table('pear|1')}<h2>Done</h2>{table('plum|2')}"
LOGIN = "<label>Password <input type=password></label>"
EMPTIED = "document.querySelector('table').outerHTML = "
PAGES = {
    'Shows "Saved"': [
        ("<p>Saved", HOLDS),
        ("<p>Not saved", FAILS),
        ("<p>It was not <b>saved</b>", FAILS),
        ("<p hidden>Saved</p><p>Draft", FAILS),
        ("<p style='opacity: 0'>Saved</p><p>Draft", FAILS),
        ("<div style='opacity: 0'><p><b>Saved</b></div><p>Draft", FAILS),
        ("<p style='filter: opacity(0)'>Saved</p><p>Draft", FAILS),
        ("<p style='opacity: 0'>Saved</p><p style='opacity: .5'>Saved", HOLDS),
    ],
    'Shows "Total: 30"': [
        ("<p>Total: 30", HOLDS),
        ("<p>Total: 30&nbsp;000", FAILS),
        ("<p>Total: 30'000", FAILS),
    ],
    'Shows "200"': [("<p>Year 2024 200", HOLDS), ("<p>1&thinsp;200", FAILS)],
    'The heading is "Cart"': [("<h1>Cart</h1>", HOLDS), ("<h1 style='opacity: 0'>Cart</h1><p>x", FAILS)],
    'Does not show "Draft"': [("<p>Saved", HOLDS), ("<p>A draft", FAILS), ("", OPEN)],
    "bob is in the list": [
        (table("bob|1"), HOLDS),
        ("<ul><li>bob <button>x</button></ul>", HOLDS),
        ("<ul><li>Bob</ul>", HOLDS),
        ("<p>bob was added" + table("bobby|1"), FAILS),
        (table("bob smith|1"), OPEN),
        ("<p>bob", OPEN),
        ("<p>ada", FAILS),
    ],
    "bob is not in the list": [
        ("<p>bob was deleted" + table("bobby|1"), HOLDS),
        ("<h1>People</h1><ul></ul>", HOLDS),
        (table("bob|1"), FAILS),
        ("<p>Something went wrong", OPEN),
        (table("bob|1") + go(EMPTIED + "'<p>No users'"), HOLDS),
        (table("bob|1") + go(EMPTIED + "'<p>Oops'"), OPEN),
    ],
    "plum is in the list": [(TWO_TABLES, OPEN), (table("plum|2") + "<h2>Cart</h2><ul><li>pear</ul>", OPEN)],
    "列表中有 plum，价格为 2.5": [(table("plum|2.5"), HOLDS), (table("plum|3", "pear|2.5"), FAILS)],
    "plum is in the Done table": [(TWO_TABLES, HOLDS)],
    "pear is in the Done table": [(TWO_TABLES, FAILS)],
    "The table has 1 row": [
        (table("a|1") + "<ul><li>x<li>y</ul>", HOLDS),
        ("<table><tr><th>A<th>B<tr><td colspan=2>No data</table>", FAILS),
    ],
    'The row of pear does not show "70"': [(table("pear|30", "plum|70"), HOLDS), (table("plum|30"), FAILS)],
    'The row of plum shows "2"': [(TWO_TABLES, HOLDS), (table("plum|2", "plum|3"), OPEN)],
    'The price of pear is "70"': [
        (table("pear|70"), HOLDS),
        (table("pear|<b>7</b>0"), HOLDS),
        (table("pear|<b style='opacity: 0'>70</b>"), FAILS),
        (table("pear|30|70", head="Name|Price|Stock"), FAILS),
        (table("pear|70", head="Name|Stock"), OPEN),
    ],
    'Shows "Required" under the Email field': [
        (form(email="<b>Required</b>"), HOLDS),
        (form(name="<b>Required</b>"), FAILS),
        (form() + "<p>Required", OPEN),
    ],
    "右上角显示“Hi”": [
        ("<p align=right>Hi<p style='height: 300px'>x", HOLDS),
        ("<p>Hi<p style='height: 300px'>x", OPEN),
    ],
    'The title is "Orders"': [
        ("<title>Orders | Shop</title><p>x", HOLDS),
        ("<title>Shop</title><h1>Orders</h1>", HOLDS),
        ("<title>Old orders</title><p>x", OPEN),
        ("<title>Shop</title><p>Orders", FAILS),
    ],
    "I am redirected to /home/": [
        (go("history.pushState(0, '', '/home/')"), HOLDS),
        (go("history.pushState(0, '', '/login?next=/home/')"), FAILS),
    ],
    "The order page opens": [("<h1>Your order</h1>", HOLDS), ("<h1>Order not found</h1>", OPEN)],
    "I stay on the same page": [
        ("<h1>Form</h1>" + go(""), HOLDS),
        ("<h1>Form</h1>" + go("document.querySelector('h1').textContent = 'Thanks'"), OPEN),
    ],
    "Login fails": [
        (LOGIN + go("this.after('Wrong password')"), HOLDS),
        (LOGIN + go("this.after('Welcome')"), OPEN),
        (LOGIN + go("document.body.innerHTML = 'Welcome'"), FAILS),
    ],
    "Login succeeds": [(LOGIN + go("document.body.innerHTML = 'Login failed'"), OPEN)],
    "Archived items disappear": [(table("pear|archived"), OPEN)],
    "Pear is gone": [(table("Pear|1", "fig|2") + go("document.querySelector('tbody tr').remove()"), HOLDS)],
    "The Name field is focused": [(form(), OPEN)],
    "The dialog closes": [("<p>x", OPEN)],
    'The "Delete" button is visible': [
        ("<button>Delete</button>", HOLDS),
        ("<p>x<p style='opacity: 0'><button>Delete</button>", FAILS),
        ("<button>Delete all</button>", OPEN),
    ],
    "提示修改成功": [
        ("<p>It was changed successfully.", HOLDS),
        ("<p>It was added successfully.", OPEN),
        ("<p>未修改成功", OPEN),
    ],
}


@pytest.mark.parametrize("result", PAGES)
def test_a_result_is_decided_only_where_the_page_tells(driver, result):
    verdicts = []
    with driver.session():
        for html, _ in PAGES[result]:
            script = play(driver, "Visit /, click Go" if ">Go<" in html else "Visit /", result, html)
            assert "was not understood" not in script.problem
            verdicts.append(
                (html, FAILS if script.results.contradicted else OPEN if script.problem else HOLDS)
            )
    assert verdicts == PAGES[result]


def test_no_part_of_a_step_is_done_if_another_part_is_not_read(driver):
    with driver.session():
        script = play(driver, "Click Go, but only a little", 'Shows "Go"', go(""))
    assert script.lines == []
    assert '"only a little" was not understood' in script.problem


@pytest.mark.parametrize("steps, result", [("", "is not"), ("\nDismiss the dialog", "is")])
def test_a_deletion_is_not_confirmed_if_the_next_step_declines(driver, steps, result):
    delete = "<button onclick=\"if (confirm('Sure?')) this.closest('tr').remove()\">Delete</button>"
    with driver.session():
        html = table(f"pear|{delete}", f"plum|{delete}")
        assert play(driver, f'Delete "pear"{steps}', f"pear {result} in the list", html).held


def test_a_model_observes_no_transparent_text(driver):
    with driver.session():
        page = driver.scope["page"]
        page.set_content("<p>Hello <b style='opacity: 0'><i>Ada</i></b><p style='opacity: 0'>Bye")
        assert driver.value_of("texts_of(page.locator('p'))") == ["Hello"]
        assert page.locator("i").is_visible()


def test_a_stated_time_is_waited_in_full(driver):
    fading = "<h1>A</h1><p id=note>Saved</p>" + go("setTimeout(() => note.remove(), 900)")
    with driver.session():
        script = play(driver, "Click Go, then wait 1 second", 'Shows "Saved"', fading)
    assert script.results.contradicted
