import json
from pathlib import Path

import pytest

from tests.chains.api.shop import SPEC, running_shop
from tests.chains.api.test_traffic import SESSION


@pytest.fixture
def shop():
    Path("shop.har").write_text(json.dumps({"log": {"entries": SESSION}}))
    Path("shop.json").write_text(json.dumps(SPEC))
    with running_shop() as shop:
        yield shop
