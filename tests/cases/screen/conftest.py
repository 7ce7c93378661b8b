import pytest

from casewright.cases.screen import acting, observing
from casewright.options import GenerateOptions
from casewright.targets.web import helpers, observers
from casewright.targets.web.driver import WebDriver
from tests.cases.screen.pages import SITE


@pytest.fixture(scope="module")
def driver():
    driver = WebDriver(GenerateOptions(base_url=SITE), {})
    with driver.started(), pytest.MonkeyPatch.context() as patch:
        # These pages never change by themselves, so nothing needs to wait.
        patch.setattr(helpers, "wait_until_still", lambda *_: None)
        driver.scope["wait_until_still"] = helpers.wait_until_still
        driver.scope["expect"] = type(driver.scope["expect"])()
        driver.scope["expect"].set_options(timeout=500)
        patch.setattr(observers, "expect", driver.scope["expect"])
        for module in (acting, observing):
            patch.setattr(module, "SECONDS_FOR_CONTENT", 0)
        yield driver
