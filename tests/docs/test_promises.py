"""Each promise of the manual names a test that exists. Those with no better home are here."""

import os
import re
from pathlib import Path

import pytest

import casewright as cw
from tests.docs.pages import LINK, PAGES, ROOT, prose

# "Cannot be imported" and the like describe a situation, and promise nothing.
PROMISE = re.compile(r"(?i)\b(never|cannot(?!\s+be\b)|(?:no|nothing)\b[\w' ]* is lost)\b|绝不")
SENTENCE_END = re.compile(r"(?<=[.。])\**\s+|\n\n|\n(?=[-|#])|\|")


def unproven(text):
    """The sentences that promise something and link to no test."""
    text = re.sub(r"`[^`]*`", "", text)
    return [
        sentence
        for sentence in SENTENCE_END.split(text)
        if PROMISE.search(sentence) and not any(title for _, _, title in LINK.findall(sentence))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_promise_names_a_test_that_exists(page):
    assert unproven(prose(page)) == []
    for path, _, title in LINK.findall(prose(page)):
        if title:
            assert f"\ndef {title}(" in (page.parent / path).read_text("utf-8")


def test_a_promise_with_no_test_is_noticed():
    text = 'It [never fails](a.py "test_a"). It [never hangs](a.md). It cannot be read. No job is lost.'
    assert unproven(text) == ["It [never hangs](a.md).", "No job is lost."]


def test_the_code_under_test_runs_in_another_process():
    Path("where.py").write_text(
        f"import os\nassert os.getpid() != {os.getpid()}\n\ndef one():\n    return 1\n"
    )
    assert cw.run("from where import one\n\ndef test_it():\n    assert one() == 1\n").outcome == "passed"


def test_a_case_that_was_not_wholly_read_does_not_pass(library):
    Path("cases.csv").write_text(
        "ID,Steps,Test Data,Expected,Notes,Database\n"
        "whole,GET /books,,200,,\n"
        "column,GET /books,,200,,one row\n"
        "note,GET /books,,200,The total must be 3,\n"
        'data,"1. GET /books\n2. GET /books/1",blue,200,,\n'
        "citation,Repeat step 9 of whole,,200,,\n"
        "word,Get the enormous book 1,,200,,\n"
    )
    report = cw.generate(["cases.csv", ROOT / "examples/library/openapi.yaml"], base_url=library)
    assert [test.outcome for test in report.tests] == ["passed"] + ["skipped"] * 5
    assert report.outcome == "error"
