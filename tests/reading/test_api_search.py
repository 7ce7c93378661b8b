import json

from casewright.models.budget import estimate_tokens
from casewright.models.model import Model
from casewright.reading.api_search import Index
from casewright.targets.api.call import Call
from casewright.targets.api.catalog import Catalog, Known
from tests.doubles import scripted


def known(method, path, summary):
    return Known(path, Call(method, path), summary, outline=lambda: f"\n  reply: the fields of {path}")


WANTED = known("GET", "/racks/{id}/loans", "List the loans of a rack")
LARGE = Catalog(
    [*(known("GET", f"/racks/{{id}}/part{n}", f"List part{n} of a rack") for n in range(400)), WANTED]
)


def listing(catalog, step):
    chat = scripted(json.dumps({"searches": ["GET racks loans: list loans"]}))
    return Index(catalog).listing(Model(chat), step, [step], 600), len(chat.prompts)


def test_a_chinese_step_finds_an_english_operation_within_the_room():
    text, calls = listing(LARGE, "查询书架 3 的借阅")
    assert text.startswith("- GET /racks/{id}/loans: List the loans of a rack\n  reply: the fields")
    assert (calls, estimate_tokens(text) <= 600) == (1, True)


def test_a_stated_path_and_a_small_api_take_no_call():
    for text, calls in (listing(LARGE, "GET /racks/3/loans"), listing(Catalog([WANTED]), "查询借阅")):
        assert (text.startswith("- GET /racks/{id}/loans"), calls) == (True, 0)
