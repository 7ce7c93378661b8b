"""Put a word that carries meaning anywhere into a known wording: the reading changes, or is refused."""

import random
import re
from dataclasses import fields, is_dataclass

import pytest

from casewright.prose import NotUnderstood, masked
from casewright.reading import api_results, api_steps, programs, screen_results, screen_steps, supplied_code
from casewright.reading.steps import Step
from tests.reading.notation import RECORDED

TRIALS = 150  # for each reader
ENGLISH = {
    "negation": ["not", "never", "no", "hardly"],
    "quantity": ["twice", "three times", "7", "half"],
    "condition": ["if it rains", "unless cached", "on Sundays"],
    "actor": ["as mallory", "by mallory"],
    "unknown": ["frobnicated", "zorp"],
}
CHINESE = {
    "negation": ["不", "没有", "并非"],
    "quantity": ["两次", "三遍", "一半"],
    "condition": ["如果下雨", "除非超额", "仅在周日"],
    "actor": ["以访客身份", "由李四"],
    "unknown": ["魑魅", "悄悄"],
}


def recorded(kind):
    return [row["words"] for row in RECORDED if row["kind"] == kind and "misread" not in row]


API_CASES = [row for row in RECORDED if row["kind"] == "api" and "misread" not in row]
READERS = {
    "run": (supplied_code.read_instruction, recorded("run")),
    "ask": (programs.read_instruction, recorded("ask")),
    "screen precondition": (screen_steps.read_precondition, recorded("precondition")),
    "screen step": (screen_steps.read_step, recorded("step")),
    "screen result": (screen_results.read_results, recorded("result")),
    "API step": (api_steps.read_step, [step[0] for case in API_CASES for step in case["steps"]]),
    "API result": (
        api_results.read_results,
        [step[1] for case in API_CASES for step in case["steps"] if step[1]],
    ),
}


def meaning(reading):
    """A reading without the words that it came from, which any insertion changes."""
    if isinstance(reading, Step) and reading.operation == "assume":
        return reading.words  # the report quotes them
    if is_dataclass(reading):
        parts = [getattr(reading, field.name) for field in fields(reading) if field.name != "words"]
        return [type(reading).__name__, *map(meaning, parts)]
    return [meaning(item) for item in reading] if isinstance(reading, list | tuple) else reading


def read(reader, words):
    try:
        reading = meaning(reader(words))
    except NotUnderstood:
        return None
    return None if "'Unread'" in repr(reading) else reading


def spoilt(words):
    """Every way to put one intruder between two words, outside quotes."""
    is_chinese = re.search(r"[\u4e00-\u9fff]", masked(words))
    gaps = r"^|$|(?<=[\u4e00-\u9fff，])|(?=[\u4e00-\u9fff，])" if is_chinese else r"^|$|(?= )"
    intruders = [word for kind in (CHINESE if is_chinese else ENGLISH).values() for word in kind]
    for gap in re.finditer(gaps, masked(words)):
        for intruder in intruders:
            inserted = intruder if is_chinese else f" {intruder} "
            yield words[: gap.start()] + inserted + words[gap.start() :]


@pytest.mark.parametrize("name", READERS)
@pytest.mark.slow
def test_no_word_is_passed_over(name):
    reader, wordings = READERS[name]
    readings = {words: reading for words in dict.fromkeys(wordings) if (reading := read(reader, words))}
    trials = [(words, changed) for words in readings for changed in spoilt(words)]
    chosen = random.Random(0).sample(trials, TRIALS)
    assert [changed for words, changed in chosen if read(reader, changed) == readings[words]] == []
