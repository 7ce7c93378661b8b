"""Set wordings as actions, on a target with no browser."""

import re
from pathlib import Path

import pytest

from casewright.cases.screen.performer import Performer
from casewright.models.model import Model
from casewright.prose import NotUnderstood
from casewright.reading.steps import Step
from casewright.targets.screen.secrets import Secrets
from tests.cases.screen.fake import START, FakeDriver, actions, played
from tests.doubles import scripted

FORM = """
    == form
    heading Profile
    textbox Name
    textbox City
    searchbox Find
    combobox Colour
      option Red
      option Dark blue
      option Light blue
    listbox Size
      option Small
      option Large
    checkbox News
    radio Monthly
    button Country > countries
    button Avatar
    button Save > saved
    button Close
    == countries
    menuitem France
    == saved
    paragraph Saved
"""
USERS = """
    == users
    heading Users
    link Add user > add
    table
      row
        cell bob
        checkbox
        button Delete > sure
      row
        cell eve
        button Edit
        button Delete ? Delete eve? > gone
      row
        link joe > joe
    == sure
    button Confirm > gone
    button Cancel > users
    == joe
    heading joe
    button Delete > gone
    == gone
    paragraph Deleted
    == add
    heading Add user
    textbox Name
    button Save > added
    == added
    table
      row
        link Zed
        button Edit
"""
PROMPT = "== home\nbutton Rename ? New name > done\n== done\nparagraph Renamed"


def asking(line, answer):
    return f"with answering(page, {answer}) as dialogs:\n    {line}"


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        ('Click "Save"', ["click('Save')"]),
        ("Double-click Save", ["double_click('Save')"]),
        ("Hover over Save", ["hover('Save')"]),
        ("Scroll to Save", ["scroll('Save')"]),
        ("Scroll to the bottom", []),
        ("Look at the page", []),
        ("Reload the page\nGo back\nClose the tab", ["reload()", "back()", "close_tab()"]),
        ("Wait 2 seconds", ["pause(2)"]),
        ("Wait 1 minute", ["pause(60)"]),
        ("Wait for the page to load", []),
        ("Visit /saved", ['page.goto("/saved")']),
        ("Submit the form", ["click('Save')"]),
        ("Dismiss the dialog", ["click('Close')"]),
        ('Type "Ada" into Name', ["fill('Name', 'Ada')"]),
        ('Type "Ada" into Name\nPress Enter', ["fill('Name', 'Ada')", "press('Name', 'Enter')"]),
        (
            'Type "A" into Name\nTick News\nPress Esc',
            ["fill('Name', 'A')", "check('News')", "press('Escape')"],
        ),
        ('Type "A" into Name\nAppend "b" to the end of Name', ["fill('Name', 'A')", "fill('Name', 'Ab')"]),
        ('Type "a-x" into Name\n把名称里的"x"改成"y"', ["fill('Name', 'a-x')", "fill('Name', 'a-y')"]),
        ("Clear City", ["fill('City', '')"]),
        ("Clear all fields", ["fill('Name', '')", "fill('City', '')", "fill('Find', '')"]),
        ('Search for "pear"', ["fill('Find', 'pear')", "press('Find', 'Enter')"]),
        ('Type "pear" into the search box', ["fill('Find', 'pear')"]),
        ("Untick News", ["uncheck('News')"]),
        ('Type "red" into Colour', ["select('Colour', 'Red')"]),
        ('Select "red" from Colour', ["select('Colour', 'Red')"]),
        ('Select "Dark"', ["select('Colour', 'Dark blue')"]),
        ('Select "Large" from Size', ["unfold('Size')", "click('Large')"]),
        ('Select "France" from Country', ["unfold('Country')", "click('France')"]),
        ('Select "Monthly"', ["check('Monthly')"]),
        ('Select "Close"', ["click('Close')"]),
    ],
)
def test_a_step_becomes_its_actions_and_no_others(steps, lines):
    script = played(FORM, steps)
    assert actions(script) == lines
    assert script.problem.startswith("The case has no expected result")


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ('Click "Publish"', 'nothing fits "Publish"'),
        ("Wait 61 seconds", "a step may wait 60 seconds at most"),
        ('Append "b" to the end of Name', "the field's text is not known"),
        ('Type "a" into Name\n把名称里的"x"改成"y"', "does not hold the text to replace"),
        ('Select "blue" from Colour', 'has no one option "blue", but Red, Dark blue, Light blue'),
        ('Upload "absent.png"', "there is no file absent.png"),
        ("Click the new user", "no step named what it refers back to"),
        ('Type "x"', "elements fit"),
    ],
)
def test_a_step_that_cannot_be_done_stops_the_case(steps, reason):
    script = played(FORM, steps, 'Shows "Profile"')
    assert reason in script.problem
    assert 'On the screen: "form": textbox "Name"' in script.problem
    assert (script.held, script.results.asserted) == (None, False)


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        ("Tick bob", ["check('bob')"]),
        ('Select "bob"', ["check('bob')"]),
        ("Click Edit next to eve", ["click('eve/Edit')"]),
        ('Delete "bob"', ["click('bob/Delete')", "click('Confirm')"]),
        ('Delete "bob"\nCancel the dialog', ["click('bob/Delete')", "click('Cancel')"]),
        ('Delete "joe"', ["click('joe')", "click('Delete')"]),
        ('Click "joe"\nDelete "joe"', ["click('joe')", "click('Delete')"]),
        ('Delete "eve"', [asking("click('eve/Delete')", "accept=True")]),
        ('Delete "eve"\nCancel the dialog', [asking("click('eve/Delete')", "accept=False")]),
        ("Click Delete next to eve\nClick OK", [asking("click('eve/Delete')", "accept=True")]),
        ("Click Delete next to eve\nClick Cancel", [asking("click('eve/Delete')", "accept=False")]),
        ("Click Delete next to bob\nConfirm", ["click('bob/Delete')", "click('Confirm')"]),
        (
            "Click Edit next to eve\nDelete it",
            ["click('eve/Edit')", asking("click('eve/Delete')", "accept=True")],
        ),
    ],
)
def test_a_step_acts_on_the_row_that_it_names(steps, lines):
    assert actions(played(USERS, steps)) == lines


@pytest.mark.parametrize(
    ("step", "line"),
    [("Click the new user", "click('Zed')"), ("Click Edit next to the new user", "click('Zed/Edit')")],
)
def test_a_later_step_refers_back_to_what_was_made(step, line):
    script = played(USERS, f'Add a user named "Zed"\n{step}')
    assert actions(script) == ["click('Add user')", "fill('Name', 'Zed')", "click('Save')", line]
    assert script.performer.fresh == {"Zed": "Name"}


def test_it_is_the_last_name_rather_than_the_last_value():
    script = played(FORM, 'Type "Ada" into Name\nType "Oslo" into City\nSearch for it')
    assert actions(script)[2] == "fill('Find', 'Ada')"


def test_what_is_sought_or_already_shown_is_not_the_cases_own():
    assert played(FORM, 'Type "pear" into Find\nType "profile" into Name').performer.fresh == {}


def test_a_unique_name_keeps_its_stem_through_an_edit():
    performer = played(FORM, 'Enter a unique name such as "team-a"\n把名称里的"team-a"改成"team-b"').performer
    (first, first_stem), (second, second_stem) = performer.stems.items()
    assert (first_stem, second_stem) == ("team-a", "team-b")
    assert re.fullmatch(r"team-a.+", first)
    assert second == first.replace("team-a", "team-b")


@pytest.mark.parametrize(
    ("fields", "step", "field"),
    [
        ("textbox Email\ntextbox Phone", 'Type "x" into the username field', "Email"),
        ("textbox Email\ntextbox Username", 'Type "x" into the username field', "Username"),
        ("textbox City\ntextbox 账号", 'Type "x" into the name field', "账号"),
        ("navigation\n  textbox Jump\ntextbox City", 'Type "x"', "City"),
    ],
)
def test_a_field_is_found_under_the_forms_own_name_for_it(fields, step, field):
    assert actions(played(f"== form\n{fields}", step)) == [f"fill({field!r}, 'x')"]


def test_a_filter_is_chosen_under_its_own_heading():
    filters = """
        == list
        heading By staff
        link Yes > staff
        heading By active
        link Yes > active
    """
    script = played(filters.replace("link Yes > active", "link yes > active"), 'Select "Yes" under active')
    assert actions(script) == ["click('yes')"]


def test_a_prompt_gets_its_text_while_the_click_is_under_way():
    script = played(PROMPT, 'Click Rename\nType "Zed"\nConfirm', 'Shows "Renamed"')
    assert actions(script)[0] == asking("click('Rename')", "accept=True, text='Zed'")
    assert script.held is True


def test_an_accepted_dialog_cannot_be_dismissed_afterwards():
    assert "already been accepted" in played(PROMPT, "Click Rename\nConfirm\nDismiss the dialog").problem


def test_a_deletion_is_confirmed_by_a_second_delete_button_and_nothing_else_is():
    pages = "== home\nbutton Delete > sure\nbutton Archive > sure\n== sure\nbutton Delete"
    assert actions(played(pages, "Click Delete\nConfirm")) == ["click('Delete')"] * 2
    assert 'nothing fits "confirm"' in played(pages, "Click Archive\nConfirm").problem


def test_a_file_is_uploaded_by_its_name_in_the_workspace(tmp_path_factory):
    Path("me.png").touch()
    script = played(FORM, 'Upload "me.png" to Avatar\nUpload "me.png"')
    assert actions(script) == ["upload('Avatar', 'me.png')", "upload('me.png')"]
    assert script.performer.driver.done[-1] == ("upload", str(Path.cwd() / "me.png"))
    (outside := tmp_path_factory.mktemp("outside") / "key.pem").touch()
    assert "there is no file" in played(FORM, f'Upload "{outside}"').problem


def test_an_app_scrolls_until_a_text_is_drawn():
    driver = FakeDriver(FORM)
    driver.fixture = "app"
    assert actions(played(driver, 'Scroll to "Footer"')) == ["scroll_to_text('Footer')"]


def test_a_small_model_may_pick_the_element_and_the_report_says_so(monkeypatch):
    monkeypatch.setattr(Model, "is_small", True)
    script = played(FORM, "Click the portrait", model=scripted('{"element": "Avatar"}'))
    assert actions(script) == ["click('Avatar')"], script.problem
    assert script.performer.remarks == ['The model took "portrait" to mean the button "Avatar".']


def test_a_step_of_another_kind_of_case_is_refused():
    driver = FakeDriver(FORM)
    performer = Performer(driver, Model("none"), Secrets(driver.options), Path.cwd())
    with pytest.raises(NotUnderstood, match="no step GET"):
        performer.perform(Step("GET /", "GET"))


SITE = """
    == start
    link Home > start
    link Users > Users
    link Help > Help
    paragraph Welcome
    == Users
    link bob > bob
    link Change > start
    == bob
    heading Change user
    == Help
    link Home > start
    paragraph Contacts
"""


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        ('Open "Home"', ["click('Home')"]),
        ("Open the website", []),
        ("Open Users\nOpen the website", ["click('Users')", START]),
        ("Open the user list", ["click('Users')"]),
        ("Open Users\nOpen the users page", ["click('Users')"]),
        ("Open the change page of the user bob", ["click('Users')", "click('bob')"]),
        ("Open Help\nOpen Users", ["click('Help')", START, "click('Users')"]),
        ("Open Help\nOpen Contacts", ["click('Help')"]),
    ],
)
def test_a_page_is_reached_by_the_links_that_its_name_suggests(steps, lines):
    script = played(SITE, steps)
    assert script.lines == [START, *lines]
    assert "could not be done" not in script.problem


@pytest.mark.parametrize("step", ["Open the invoices page", "Open the page of the user eve"])
def test_a_page_that_no_link_leads_to_stops_the_case(step):
    assert "nothing fits" in played(SITE, step).problem
