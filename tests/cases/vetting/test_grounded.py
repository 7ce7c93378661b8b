import pytest

from casewright.cases.vetting.grounded import vet_grounding
from casewright.errors import UnusableReply

WORDS = 'Add a file with the text "你好 qa"'


def vet(content):
    vet_grounding(WORDS, [{"request": "POST /files", "body": {"content": content}}], [], WORDS, "")


@pytest.mark.parametrize(
    ("faithful", "altered"),
    [("你好 qa", "你好 QA"), ("5L2g5aW9IHFh", "5L2g5aW9IFFB")],
    ids=["as it is", "in base64"],
)
def test_a_quoted_value_must_be_sent_unchanged(faithful, altered):
    vet(faithful)
    with pytest.raises(UnusableReply, match="which the words quote"):
        vet(altered)
