"""A whole case on a target with no browser: its lines, its verdict and what it reports."""

from pathlib import Path

import pytest

from casewright.cases.screen.opinion import opinion
from casewright.cases.screen.performer import Performer
from casewright.cases.screen.script import Given, Script, states_in
from casewright.models.model import Model
from casewright.sources.kinds import Case, Step
from casewright.targets.screen.secrets import Secrets
from tests.cases.screen.fake import FakeDriver, actions, played
from tests.doubles import scripted

SHOP = """
    == Shop
    heading Fruit
    textbox Name
    textbox Password
    checkbox News
    button Save > Saved
    button Save draft
    button Break > Error
    button Vanish > nowhere
    table
      row
        columnheader Name
        columnheader Unit price
      row
        cell pear
        cell 3
        button Delete > Empty
    == Saved
    heading Orders
    status The order was added successfully
    button Undo > Shop
    == Error
    alert Saving failed
    == Empty
    paragraph No fruit
"""


def script_of(case, pages=SHOP, given=None):
    driver = FakeDriver(pages)
    script = Script(
        case, Performer(driver, Model("none"), Secrets(driver.options), Path.cwd()), given or Given()
    )
    script.play()
    return script


def test_the_lines_of_a_case_stand_under_their_sentences_and_run_again():
    steps = [Step('Type "fig" into Name'), Step("Click Save", 'Shows "added"'), Step("Clean up: click Undo")]
    script = script_of(Case("t", "w", steps))
    source = "\n".join(script.performer.transcript.source(str))
    assert source == (
        "try:\n"
        '    # Type "fig" into Name\n'
        "    page.goto(BASE_URL)\n"
        "    fill('Name', 'fig')\n"
        "    # Click Save\n"
        "    click('Save')\n"
        '    # Shows "added"\n'
        "    wait_for_replies(page)\n"
        "    assert sees('text', 'added')\n"
        "finally:\n"
        "    with cleaning_up():\n"
        "        # Clean up: click Undo\n"
        "        click('Undo')"
    )
    again = FakeDriver(SHOP)
    again.scope["cleaning_up"] = again.started
    assert again.holds([source])
    assert again.done == [("fill", "Name", "fig"), ("click", "Save"), ("click", "Undo")]
    assert (script.held, script.writes, script.problem) == (True, True, "")


@pytest.mark.parametrize(
    ("step", "result", "line", "held"),
    [
        ("Click Save", 'Shows "Orders"', "sees('text', 'Orders')", True),
        ("Click Save", 'Shows "Fruit"', "sees('text', 'Fruit')", False),
        ("Click Save", 'Does not show "Orders"', "not sees('text', 'Orders')", False),
        (
            "Visit /",
            'Shows "Orders"',
            "sees('text', 'Orders')",
            None,
        ),  # nothing was sent, so it may be timing
        ("Click Save", "The orders page opens", "sees('page', 'Orders')", True),
        ("Click Save", "The saved page opens", "sees('page')", True),
        ("Click Save", "提示添加成功", "sees('text', 'added successfully')", True),
        ("Click Save", 'There is a "Undo" button', "sees('element', 'Undo')", True),
        ("Click Save", 'There is a "Redo" button', "sees('element', 'Redo')", False),
        ("Click Save draft", '"pear" is listed', "sees('list', 'pear')", True),
        ("Click Save draft", '"plum" is listed', "sees('list', 'plum')", False),
        ("Click Save draft", "The table has 1 row", "sees('rows', 1)", True),
        ("Click Save draft", 'The price of pear is "3"', "sees('cell', '3', 'pear')", True),
        ("Click Save draft", 'The weight of pear is "9"', "sees('row', '9', 'pear')", False),
        ("Click Save draft", "News is checked", "sees('checked')", True),
        ("Click Delete next to pear", 'That row shows "3"', None, None),
        ("Click Save", '"pear" is listed', "sees('text', 'pear')", False),
    ],
)
def test_a_result_is_checked_whether_or_not_it_holds(step, result, line, held):
    script = played(SHOP, step, result)
    assert [it for it in script.lines if it.startswith("assert")] == ([f"assert {line}"] if line else [])
    assert script.held is held


@pytest.mark.parametrize(
    ("step", "result", "reason"),
    [
        ("Click Save", "It all looks lovely", "was not understood. Quote the text"),
        ("Click Save", "The invoices page opens", 'nothing shows that "Saved" is that page'),
        ("Click Save", "The order list opens", "nothing shows that"),
        ("Click Save", "提示删除成功", "no message on the screen says that"),
        ("Click Save", '"Orders" is listed', "the text is shown, but there is no table or list"),
        ("Click Save", '"pear" is not listed', "the screen has no table or list"),
        ("Click Vanish", 'Does not show "pear"', "an absence proves nothing"),
        ("Visit /", "Errors disappear", "may be a description"),
        ("Visit /", 'The weight of pear is "3"', 'the text is shown, but there is no column "weight"'),
        ("Visit /", 'The weight of plum is "3"', 'there is no row "plum" and no column "weight"'),
        ("Visit /", 'The orders table shows "pear"', 'no table or list is labelled "orders table"'),
        ("Visit /", 'There is a "draft" button', "only a part of a name"),
        ("Visit /", "显示香蕉按钮", "the screen may have other words"),
        ("Visit /", "Terms is checked", 'nothing fits "Terms"'),
        ("Visit /", '"draft" is enabled', 'nothing fits "draft"'),
        ("Visit /", 'The Password field is "x"', "a password is not written into a check"),
        ("Visit /", "The new user is listed", "no step named what it refers back to"),
    ],
)
def test_a_result_that_the_screen_cannot_decide_never_passes(step, result, reason):
    script = played(SHOP, step, result)
    assert script.problem.startswith("The expected result")
    assert reason in script.problem
    assert (script.held, script.results.asserted) == (None, False)
    assert script.performer.transcript.sentences(str)[-1].reader == "nobody"


def test_one_open_result_keeps_a_case_from_passing():
    script = played(SHOP, "Click Save", 'Shows "Orders"\nIt all looks lovely')
    assert (script.results.asserted, script.held) == (True, None)


def test_a_table_that_is_no_longer_drawn_must_be_said_to_be_empty():
    pages = SHOP.replace("== Empty", "== /Shop").replace("> Empty", "> /Shop")
    driver = FakeDriver(pages)
    driver.with_list["/Shop"] = FakeDriver(SHOP).screen()
    script = played(driver, "Click Delete next to pear", '"pear" is not listed')
    assert actions(script)[1:] == ["assert sees('text', 'No fruit')", "assert not sees('list', 'pear')"]
    assert script.held is True


@pytest.mark.parametrize(
    ("step", "result", "waiting"),
    [
        ("Click Save", 'Shows "Orders"', ["wait_for_replies(page)"]),
        ("Click Save", 'Does not show "Fruit"', []),
        ("Click Save", 'Shows "Saving..."', []),
        ("Click Break", 'Shows "Done"', ["wait_until_still(page)"]),  # it may have been shown and taken back
        ("Click Break", 'Shows "Not allowed"', ["wait_for_replies(page)"]),
    ],
)
def test_a_check_waits_only_as_long_as_is_sound(step, result, waiting):
    assert played(SHOP, step, result).lines[2:-1] == waiting


def test_a_check_is_not_written_twice_and_what_it_vouches_for_is_reported():
    script = played(SHOP, "Click Save", '保存成功，显示"Orders"\nShows "Orders"')
    assert script.lines[2:] == ["wait_for_replies(page)", "assert sees('text', 'Orders')"]
    assert script.performer.remarks == ['"保存成功" was checked only through the message after it.']


def test_a_result_may_stand_inside_a_step_or_name_its_step():
    script = played(
        SHOP, 'Click Save, then verify that "Undo" is shown\nClick Undo', 'After step 1, shows "Orders"'
    )
    assert actions(script) == [
        *("click('Save')", "assert sees('text', 'Undo')", "assert sees('text', 'Orders')", "click('Undo')")
    ]


def test_a_step_with_unread_words_is_not_done_in_part():
    script = played(SHOP, "Click Save, but only on Tuesdays", 'Shows "Orders"')
    assert script.problem.startswith('In step 1, "')
    assert script.performer.driver.done == []


def test_a_case_that_stops_still_cleans_up():
    script = played(
        SHOP, "Click Save\nClick Publish\nClick Undo\nClean up: click Undo\nClean up: click Polish"
    )
    assert script.problem.startswith('Step 2, "Click Publish", could not be done')
    assert actions(script) == ["click('Save')", "click('Undo')"]
    assert script.performer.remarks == [
        '"Clean up: click Polish" could not be done, so data may be left behind.'
    ]


def test_a_case_that_changed_nothing_cleans_up_nothing():
    assert actions(played(SHOP, "Click Publish\nClean up: click Save")) == []


def test_a_drafted_case_deletes_only_where_changes_are_allowed():
    refused = played(SHOP, 'Delete "pear"', drafted=True)
    assert "which a model drafted" in refused.problem
    assert refused.performer.driver.done == []
    assert actions(played(SHOP, 'Delete "pear"', drafted=True, allow_changes=True)) == [
        "click('pear/Delete')"
    ]


def test_a_case_with_unread_cells_is_not_begun():
    script = script_of(Case("t", "w", [Step("Click Save", 'Shows "Orders"')], unread=["a picture", "a link"]))
    assert (script.problem, script.lines) == ("Not understood: a picture; a link.", [])


def test_a_state_is_taken_on_trust_unless_the_api_has_made_it():
    case = Case("t", "w", [Step("Click Save", 'Shows "Orders"')], preconditions=["There are 3 orders"])
    assert script_of(case).performer.assumed == ["There are 3 orders"]
    assert script_of(case, given=Given("orders")).performer.assumed == []


def test_a_precondition_that_acts_goes_into_the_set_up():
    script = played(SHOP, "Click Undo", 'Shows "Fruit"', given=["Click Save"])
    assert (script.setup.lines[1:], script.setup_name) == (["click('Save')"], "prepared")
    assert actions(script)[0] == "click('Undo')"


def test_only_states_of_the_product_are_left_to_the_api():
    given = ["Logged in as ada", "There are 3 orders", "Open the orders page", "x" * 5_000]
    assert states_in(Case("t", "w", [], preconditions=given)) == ["There are 3 orders"]


def test_a_login_in_free_words_is_never_taken_on_trust():
    script = played(SHOP, "Click Save", 'Shows "Orders"', given=["Somebody important is logged in"])
    assert script.problem.startswith('The precondition "Somebody important is logged in" was not understood')


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ('{"holds": "yes"}', "The model's opinion, which proves nothing: it holds."),
        ('{"holds": "no"}', "The model's opinion, which proves nothing: it does not hold."),
        ("Lovely!", "The model gave no opinion."),
    ],
)
def test_a_look_at_a_screenshot_is_only_an_opinion(reply, said):
    assert opinion(Model(scripted(reply)), "It looks lovely", b"\x89PNG") == said
