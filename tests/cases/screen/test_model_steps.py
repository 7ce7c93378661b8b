"""Steps and results that a scripted model reads, on a target with no browser."""

from pathlib import Path

import pytest

from casewright.cases.screen import acting, observing
from tests.cases.screen.fake import actions, played
from tests.cases.screen.pages import act, reader

DESK = """
    == desk
    heading Desk
    paragraph Ticket: AB-17
    textbox Note
    textbox Token
    textbox PIN
    combobox Tint
    combobox Size
      option Small
      option Delete all
    button Go > done
    button Archive ? Really? > done
    button Purge ? Delete everything? > done
    link Shelf
    table
      row
        columnheader Name
      row
        cell pear
        button Delete
      row
        cell plum
        button Delete
    == done
    heading Done
    paragraph Ticket: AB-17
    list Jobs
      listitem
        paragraph wash
      listitem
        paragraph dry
"""


@pytest.fixture(autouse=True)
def nothing_arrives_late(monkeypatch):
    for module in (acting, observing):
        monkeypatch.setattr(module, "SECONDS_FOR_CONTENT", 0)


def asking(line, accept):
    return f"with answering(page, accept={accept}) as dialogs:\n    {line}"


@pytest.mark.parametrize(
    ("step", "plans", "lines"),
    [
        ("Poke it", [[act("click", 'button "Go')]], ["click('Go')"]),
        ("Unroll the sizes", [[act("click", 'combobox "Tint')]], ["unfold('Tint')"]),
        ("Get rid of plum", [[act("click", 'button "Delete@1')]], ["click('plum/Delete')"]),
        ("Get rid of the first", [[act("click", 'button "Delete@0')]], ["click('pear/Delete')"]),
        ("Jot Ada down", [[act("type", 'textbox "Note', "Ada")]], ["fill('Note', 'Ada')"]),
        ("Give it 9 letters", [[act("type", 'textbox "Note', "a", times=9)]], ["fill('Note', 'a' * 9)"]),
        (
            "Jot 4711 down",
            [[act("type", 'textbox "PIN', "4711")]],
            ["fill('PIN', os.environ['UI_PASSWORD'])"],
        ),
        ("Make it Small", [[act("select", "combobox", "Small")]], ["select('Size', 'Small')"]),
        ("Bang on Escape", [[act("press", "", "Escape")]], ["press('Escape')"]),
        ("Haul Go onto Shelf", [[act("drag", 'button "Go', "<<link>>")]], ["drag('Go', 'Shelf')"]),
        ("Let it rest, wait 1.5 of them", [[act("pause", value="1.5")]], ["pause(1.5)"]),
        ("Idly wait a bit", [[act("wait")]], []),
        ('Idly watch "Desk"', [[act("look")]], []),
        ("Wander to /done", [[act("visit", value="/done")]], ['page.goto("/done")']),
        (
            'Shelve it, answering "OK"',
            [[act("click", 'button "Archive')], [act("accept_dialog")]],
            [asking("click('Archive')", True)],
        ),
        (
            'Shelve it, backing out by "Cancel"',
            [[act("click", 'button "Archive'), act("dismiss_dialog")]],
            [asking("click('Archive')", False)],
        ),
    ],
)
def test_a_models_actions_are_written_as_they_were_done(step, plans, lines):
    script = played(DESK, step, model=reader(*plans))
    assert script.problem.startswith("The case has no expected result")
    assert actions(script) == lines
    assert script.performer.transcript.sentences(str)[0].reader == "model"


def test_a_result_inside_a_models_step_is_checked():
    plan = [act("click", 'button "Go', words="Poke it"), act("expect", words='make sure it shows "Done"')]
    model = reader(plan, check="'Done' in text()", true=["Done"], false=["Desk"])
    script = played(DESK, 'Poke it and make sure it shows "Done"', model=model)
    assert (script.problem, script.held) == ("", True)


@pytest.mark.parametrize(
    ("step", "plan", "reason"),
    [
        ("Inspect plum", [act("click", 'button "Delete')], "That is deleting, which the step does not ask"),
        ("Inspect plum", [act("press", 'button "Delete', "Space")], "That is deleting"),
        ("Inspect plum", [act("press", "", "Shift+Delete")], "That is deleting"),
        ("Make it tidy", [act("select", "combobox", "Delete all")], "That is deleting"),
        ("Get rid of pear", [act("click", 'button "Delete@1')], "does not name the row"),
        ("Get rid of stuff", [act("click", 'button "Delete@1')], "does not name the row"),
        ("Poke it", [act("click", 'button "Go', words="Prod it")], "must be copied exactly"),
        ("Poke it", [act("click")], "needs the reference of an element"),
        ("Poke it", [act("click", 'button "Go', times=2)], '"times" is only for type'),
        ("Poke it", [act("click", 'button "Go', accept=True)], "do not ask to confirm"),
        ("Poke it", [act("press", "", "Enter")], "Say in which element"),
        ("Poke it", [act("press", "", "Hyper+x")], "is no key"),
        ("Poke it", [act("note", "paragraph", "AB-17")], "does not ask to note"),
        ("Poke it", [act("look")], "asks for more than to look"),
        ("Poke it, twice over", [act("click", 'button "Go', words="Poke it")], 'the step: ", twice over"'),
        ("Poke it and make sure it sings", [act("click", 'button "Go')], "states a result"),
        ('Poke "Stop" gently', [act("click", 'button "Go')], "'Stop', which the step quotes"),
        ("Jot Ada down", [act("type", 'textbox "Note', "Eve")], "neither state 'Eve'"),
        ("Jot something down", [act("type", 'textbox "Note', "Shelf")], "comes from the screen"),
        ("Jot something down", [act("type", 'textbox "Note', "${city}")], "does not speak of ${city}"),
        ("Jot something down", [act("type", 'textbox "Note', "$UI_PASSWORD")], "A secret goes only"),
        ("Jot something down", [act("type", 'textbox "Note', "{noted_1}")], "nothing was noted as"),
        ("Wander about", [act("visit", "", "/done")], "does not state '/done'"),
        ("Wander to done", [act("visit", "", "done")], "begins with / or http"),
        ("Idly wait a bit", [act("pause", value="soon")], "a number of seconds"),
        ("Haul it", [act("drag", 'button "Go', "there")], "reference of an element"),
        ("Keep track of it", [act("note", "paragraph", "ZZ-1")], "does not say 'ZZ-1'"),
        ("Shelve it and agree", [act("accept_dialog")], "has opened no dialog"),
    ],
)
def test_an_action_that_the_words_do_not_allow_is_not_done(step, plan, reason):
    script = played(DESK, step, 'Shows "Desk"', model=reader(plan))
    assert reason in script.problem
    assert (script.held, script.performer.driver.done) == (None, [])


def test_a_dialog_that_deletes_is_not_accepted_for_words_that_only_agree():
    pages = DESK.replace("Purge ?", "Tidy ?")
    script = played(
        pages, "Poke it and agree", model=reader([act("click", 'button "Tidy')], [act("accept_dialog")])
    )
    assert "That is deleting" in script.problem
    assert script.performer.driver.at == "desk"


def test_a_secret_goes_into_the_field_that_the_words_name_beside_it():
    step, options = "Stick $UI_TOKEN in the Token box", {"env": {"UI_TOKEN": "tok-12345-abc"}}
    script = played(DESK, step, model=reader([act("type", 'textbox "Token', "$UI_TOKEN")]), **options)
    assert actions(script) == ["fill('Token', os.environ['UI_TOKEN'])"]
    script = played(DESK, step, model=reader([act("type", 'textbox "Note', "$UI_TOKEN")]), **options)
    assert "A secret goes only" in script.problem


def test_a_made_up_value_is_reported():
    script = played(DESK, "Jot something down", model=reader([act("type", 'textbox "Note', "hello")]))
    assert script.performer.transcript.sentences(str)[0].derived == ["'hello'"]
    assert script.performer.made_up == ["hello"]


def test_a_noted_value_is_read_anew_in_each_run():
    plan = [
        act("note", "paragraph", "AB-17", words="Keep track of the ticket"),
        act("type", 'textbox "Note', "{noted_1}", words="jot that down"),
    ]
    script = played(DESK, "Keep track of the ticket and jot that down", model=reader(plan))
    noting, typing = actions(script)
    assert noting.startswith("noted_1 = found_in(observe('text', 'paragraph'), ")
    assert typing == "fill('Note', noted_1)"
    assert script.performer.driver.done == [("fill", "Note", "AB-17")]


def test_a_model_uploads_only_a_file_that_the_case_names():
    Path("me.png").touch()
    script = played(DESK, "Hand over me.png", model=reader([act("upload", 'button "Go', "me.png")]))
    assert actions(script) == ["upload('Go', 'me.png')"]


def test_an_action_on_what_has_left_the_screen_is_not_done():
    model = reader([act("click", 'button "Go'), act("click", "link")], [act("click", "heading")])
    assert actions(played(DESK, "Poke about", model=model)) == ["click('Go')", "click('Done')"]
    assert "click button 'Go', for the words 'Poke about'" in model.prompts[1]


def test_a_model_that_never_finishes_is_stopped():
    script = played(DESK, "Poke it", model=reader([act("click", "link")], done=False))
    assert "did not finish it in 8 looks" in script.problem
    assert len(actions(script)) == 8


def test_the_model_takes_over_where_the_phrasebook_finds_nothing():
    model = reader([act("click", 'button "Go', words="click the launcher")])
    script = played(DESK, 'Type "Ada" into Note, then click the launcher', model=model)
    assert actions(script) == ["fill('Note', 'Ada')", "click('Go')"], script.problem
    assert "fill('Note', 'Ada')" in model.prompts[0]


def checked(result, check, true, false, steps="Click Go"):
    return played(DESK, steps, result, model=reader(check=check, true=true, false=false))


@pytest.mark.parametrize(("count", "held"), [(3, True), (4, False)])
def test_a_models_check_is_written_and_decided_by_what_is_observed(count, held):
    check = f"len(items('<<list>>')) == {count}"
    script = checked(f"All {count} texts have turned up", check, [["a"] * count], [["a"]])
    assert script.lines[2:] == [
        "wait_until_still(page)",
        "for attempt in attempts():\n"
        "    with attempt:\n"
        "        seen_jobs_items = observe('items', 'list Jobs')\n"
        f"        assert len(seen_jobs_items) == {count}",
    ]
    assert (script.held, script.performer.driver.holds(script.lines)) == (held, held)


def test_an_earlier_screen_is_observed_before_the_line_that_left_it():
    script = checked("The wording has moved on", "text() != text(step=1)", [("a", "b")], [("a", "a")])
    source = script.performer.transcript.source(str)
    assert source[2:5] == ["wait_until_still(page)", "seen_text_before = observe('text')", "click('Go')"]
    assert (script.problem, script.held) == ("", None)  # only the test can tell
    assert script.performer.driver.holds(source)


def test_a_check_of_dialogs_has_the_action_collect_them():
    script = checked("Nothing at all has popped up", "len(dialogs()) == 0", [[]], [["Sure?"]])
    assert (script.lines[1], script.held) == (asking("click('Go')", False), True)


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        ("len(text('e999')) > 0", "has no element e999"),
        ("len(text(step=5)) > 0", "There is no screen 5"),
        ("'$UI_PASSWORD' in text()", "A secret or a variable is not written"),
        ("len(names('gadget')) > 0", "The role is one of"),
        ("len(text(row='pear')) > 0", "text needs an element here"),
        ("len(column('<<table>>', 'Price')) > 0", "has no column 'Price'"),
        ("len(cell('<<table>>', 'plum', 'Name')) > 0", "does not name a row 'plum'"),
        ("'Desk' in text()", "comes from what the target shows"),
    ],
)
def test_a_check_that_vetting_rejects_gives_no_verdict(check, reason):
    script = checked("It all looks lovely", check, ["a"], [""], steps="Click Shelf")
    assert reason in script.problem
    assert (script.held, script.results.asserted) == (None, False)


def test_a_models_absence_proves_nothing_on_a_blank_screen():
    model = reader(check="'oops' not in text()", true=["fine"], false=["oops"])
    script = played("== home\nbutton Go > nowhere", "Click Go", "Nobody mutters oops at all", model=model)
    assert "an absence proves nothing" in script.problem
