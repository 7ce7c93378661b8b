import os
import shutil
import sys
from pathlib import Path

import pytest

import casewright as cw
from tests.cases.screen.pages import act, reader
from tests.servers import free_port, serving

SCREEN = """<app><MockWindow>
  <MockText label="Welcome back"/>
  <MockInputField id="username"/><MockInputField id="password"/>
  <MockButton id="go" label="Sign in"/><MockButton id="later" label="Later" enabled="false"/>
  <MockText label="Secret area" visible="false"/>
</MockWindow></app>"""
CASES = """
## 登录
步骤：用户名输入 ada，密码输入 open-sesame，点击登录，滑动到 Later
预期结果：用户名输入框的值为 ada，显示 Welcome back，Later 按钮不可用

## Contradicted
Steps: Tap Sign in
Expected: I see "Secret area"

## Free
Steps: Say that you are bo
Expected: Up top it still reads bo, one greeting among it all
"""


@pytest.mark.real_server
def test_cases_go_through_a_real_appium_server(tmp_path):
    Path("app.xml").write_text(SCREEN)
    Path("cases.md").write_text(CASES, encoding="utf-8")
    port, program = free_port(), shutil.which("appium")
    assert program, "This needs appium, with its fake driver, on PATH; .ci/run installs them."
    command = [program, "server", "--address", "127.0.0.1", "--port", str(port), "--use-drivers", "fake"]
    capabilities = {"platformName": "Fake", "automationName": "Fake", "app": str(tmp_path / "app.xml")}
    model = reader(
        [act("type", "textbox@0", "bo")],
        check="value('<<textbox@0>>') == 'bo' and len([it for it in lines(text()) if 'welcome' in it.lower()]) == 1",
        true=[("bo", "Welcome")],
        false=[("bob", "Welcome"), ("bo", "Hi")],
    )
    with serving(command, port, env=os.environ | {"APPIUM_HOME": str(Path(program).parents[2])}) as url:
        report = cw.generate(
            "cases.md", appium_url=url, capabilities=capabilities, model=model, python=sys.executable
        )
    assert [test.outcome for test in report.tests] == ["passed", "failed", "passed"], report
    assert Path(report.tests[1].screenshot).is_file()
    code = Path(report.files[0]).read_text("utf-8")
    assert 'fill(find(app, AppiumBy.ID, "password"), os.environ["UI_PASSWORD"])' in code
    assert "open-sesame" not in code


def test_a_server_that_is_not_there_is_named():
    Path("cases.md").write_text(CASES, encoding="utf-8")
    with pytest.raises(cw.CasewrightError, match="gave no session"):
        cw.generate(
            "cases.md", appium_url=f"http://127.0.0.1:{free_port()}", capabilities={"platformName": "Fake"}
        )
