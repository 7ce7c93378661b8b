import asyncio
import html
import os
import subprocess
import sys
from pathlib import Path

import pytest

import casewright as cw
from casewright.targets.web.helpers import chromium, shown
from tests.cases.screen.pages import act, reader
from tests.chains.ui.site import shop
from tests.doubles import ModelServer

pytestmark = pytest.mark.real_server

LOGIN = "Preconditions: Logged in as ada with password open-sesame"
CASES = f"""
## A 登录
步骤：打开登录页，账号输入 ada，密码输入 open-sesame，点击登录
预期结果：应看到 Stock，列表中有 2 条记录

## B Controls
{LOGIN}
Steps:
1. Select Large from Size, then tick Gift wrap
2. Upload pear.png to Photo

Expected: "Got pear.png" is shown, Gift wrap is checked and the Size dropdown is "Large"

## C Dialogs and frames
{LOGIN}
Steps:
1. Click Chat now
2. Click Delete in the row of plum and accept the dialog

Expected: The dialog says "Remove plum?"; plum is not in the list; "Hello from the frame" is shown

## D Tabs
{LOGIN}
Steps:
1. Click Odd "one"
2. Click Help

Expected: The title is "Help desk"

## E Contradicted
Preconditions: Logged in
Steps: Look at the table
Expected: The price of pear is "70"

## F Cannot be done
{LOGIN}
Steps:
1. Click "Export"

Expected: "Stock" is shown

## G Another host
{LOGIN}
Steps:
1. Click Partner

Expected: "Sign in" is shown
"""


def generate(cases, site, **options):
    Path("cases.md").write_text(cases, encoding="utf-8")
    return cw.generate("cases.md", base_url=site.url, python=sys.executable, **options)


def test_cases_are_performed_written_and_judged():
    Path("pear.png").write_bytes(b"png")
    with shop() as other, shop(other.url) as site:
        report = generate(CASES, site)
        tests = {test.id.partition("::test_")[2][0]: test for test in report.tests}
        assert [test.outcome for test in tests.values()] == [
            *["passed"] * 4,
            "failed",
            "skipped",
            "skipped",
        ], report
        assert tests["e"].message.startswith("expect(shown(row_of(rows(")
        assert Path(tests["e"].screenshot).read_bytes().startswith(b"\x89PNG")
        assert all(words in tests["f"].message for words in ('nothing fits "Export"', 'link "Help"'))
        assert "--allow-host" in tests["g"].message
        assert other.visits == []

        code = Path(report.files[0]).read_text("utf-8")
        assert "open-sesame" not in code + report.to_json()
        assert code.count("def logged_in") == 1
        statements = [line for line in code.splitlines() if not line.startswith("#")]
        assert not any(word in "".join(statements) for word in ("casewright", "sleep", "wait_for_timeout"))
        env = {"BASE_URL": site.url, "UI_PASSWORD": "open-sesame"}
        command = [sys.executable, "-m", "pytest", "-q", "-k", "test_a_ or test_c_", *report.files]
        assert subprocess.run(command, env=os.environ | env).returncode == 0


def test_repair_changes_locators_and_leaves_expectations():
    async def as_in_a_notebook():
        return generate(CASES.partition("## B")[0], site)

    with shop() as site:
        path = Path(asyncio.run(as_in_a_notebook()).files[0])
        site.labels = {"PASSWORD_LABEL": "Your password", "BUTTON_LABEL": "Let me in"}
        env = {"BASE_URL": site.url, "UI_PASSWORD": "open-sesame"}
        report = cw.run(path.read_text("utf-8"), filename=path, repair=True, env=env, python=sys.executable)
    changed = [line for line in report.repairs[0].splitlines()[2:] if line.startswith("+")]
    assert report.outcome == "passed", report
    assert ["Your password" in changed[0], "Let me in" in changed[1], len(changed)] == [True, True, 2]


def test_what_a_model_read_is_plain_pytest_that_waits_and_shows_what_it_saw():
    case = (
        "## TC-1 Votes\nSteps:\n1. Visit /votes\n2. Back the idea, copying the code on the page\n"
        "Expected: The votes go up by one"
    )
    model = reader(
        [act("note", 'paragraph: "Code', "K7"), act("type", "textbox", "{noted_1}"), act("click", "button")],
        check="one(numbers(text('<<paragraph: \"Votes>>'))) == one(numbers(text('<<paragraph: \"Votes>>', step=1))) + 1",
        true=[("8", "7")],
        false=[("9", "7")],
    )
    with shop() as site:
        site.labels |= {"CODE": "K7", "INCREASE": "1"}
        report = generate(case, site, model=model)
        assert (report.outcome, report.tests[0].case) == ("passed", "TC-1"), report
        [read] = report.cases
        assert [it.reader for it in read.sentences] == ["phrasebook", "model", "model"]
        assert read.usage.model_calls == 3
        assert "# The votes go up by one (read by a model)\n" in Path(report.files[0]).read_text("utf-8")

        site.labels |= {"CODE": "Z31", "INCREASE": "2"}
        command = [sys.executable, "-m", "pytest", "-q", *report.files]
        rerun = subprocess.run(
            command, env=os.environ | {"BASE_URL": site.url}, capture_output=True, text=True
        )
    assert "Observed: seen_votes_text_before = 'Votes: 7'; seen_votes_text = 'Votes: 9'" in rerun.stdout


def test_that_group_is_the_one_just_made_and_not_the_column():
    case = (
        '## A\nSteps: 打开 /groups，Name 输入 Crew，点击 Save，打开该组\nExpected: The title is "Help desk"'
    )
    with shop() as site:
        report = generate(case, site)
    assert report.outcome == "passed", report


def test_text_stays_text_in_a_locator():
    with chromium("http://127.0.0.1", []) as browser:
        page = browser.new_page()
        for text in ("It didn’t match", "Ada's", 'a 5" disk', "Next >> last", "a `b", "1/2 (x)", "C:\\"):
            page.set_content(f"<p>Note: {html.escape(text)} here</p>")
            assert (shown(page, text).count(), shown(page, f"{text} not").count()) == (1, 0), text


def test_an_opinion_of_a_screenshot_is_no_pass():
    with shop() as site, ModelServer('{"holds": "yes"}') as server:
        model = cw.Settings(model="openai:eyes", base_url=server.url, vision=True)
        report = generate(
            "## Looks\nSteps: Open the login page\nExpected: The layout looks tidy", site, model=model
        )
    assert (report.outcome, report.counts.passed) == ("error", 0)
    assert "opinion, which proves nothing: it holds" in report.tests[0].message
    assert "data:image/png;base64," in str(server.requests[-1].body)
