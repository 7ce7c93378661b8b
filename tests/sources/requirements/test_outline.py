import pytest

from casewright.errors import InputError
from casewright.sources.requirements.document import Document
from casewright.sources.requirements.outline import MAX_REQUIREMENTS, requirements_in


def outline(text):
    return {it.id: it for it in requirements_in(Document("prd.md", text))}


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("1. **REQ-1** Rooms have a name.\n2. **REQ-2** Names are unique.", ["REQ-1", "REQ-2"]),
        ("FR1.1: Rooms have a name.\nFR1.2: Names are unique.", ["FR1.1", "FR1.2"]),
        ("- [US_01] Rooms have a name.\n- [US_02] Names are unique.", ["US_01", "US_02"]),
        ("1、【需求1】房间必须有名称。\n2、【需求2】名称不能重复。", ["需求1", "需求2"]),
        ("ＲＥＱ－１ 房间必须有名称。\nＲＥＱ－２ 名称不能重复。", ["REQ-1", "REQ-2"]),
        ("## 2.1 Naming (R-7)\nRooms have a name.\n## 2.2 Unique (R-8)\nNames are unique.", ["R-7", "R-8"]),
        ("|Rank|ID|Text|\n|-|-|-|\n|P0|S-ROOM-1|Rooms have a name.|\n|P1|S-BED-1|Unique.|", ["S-ROOM-1", "S-BED-1"]),
        ("3.1 Rooms have a name.\n3.2 Names are unique.", ["3.1", "3.2"]),
        ("OAuth2 is the way to log in.\n\nNames are unique.", ["R1", "R2"]),
        ("# A\n1. Rooms have a name.\n# B\n1. Names are unique.", ["R1", "R2"]),
    ],
)  # fmt: skip
def test_a_requirement_goes_by_the_id_that_the_document_gives_it(text, ids):
    assert list(outline(text)) == ids


def test_what_follows_an_id_belongs_to_it_up_to_the_next_heading():
    found = outline(
        "# Hotel\nAn introduction.\n## Rooms\nREQ-1 A room has\na name.\n\n- not empty\n\n"
        "REQ-2 Names are unique.\n## Glossary\nA room is a place."
    )
    assert found["REQ-1"].text == "REQ-1 A room has\na name.\n- not empty"
    assert found["REQ-2"].text == "REQ-2 Names are unique."
    assert found["REQ-2"].module == "Rooms"


def test_the_id_of_a_heading_covers_its_subsections():
    found = outline("## R-1 Booking\n### Rules\nOne night at least.\n## R-2 Paying\nBy card.")
    assert "One night at least." in found["R-1"].text


def test_nested_items_and_code_stay_with_their_item():
    found = outline(
        "- A room has:\n  - a name\n\n  - a floor\n```\n# no heading\n- no item\n```\n- It has a price."
    )
    assert [it.text.count("\n") for it in found.values()] == [6, 0]


def test_a_row_keeps_the_header_of_its_table():
    found = outline("| Field | Limit |\n| --- | --- |\n| name | 20 |\n| note | 200 |")
    assert found["R2"].text == "| Field | Limit |\n| note | 200 |"


@pytest.mark.parametrize(
    ("text", "cause"), [("# Rooms\n## Beds", "only headings"), ("- a\n" * (MAX_REQUIREMENTS + 1), "limit")]
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        outline(text)
