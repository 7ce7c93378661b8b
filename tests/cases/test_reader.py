import json
from dataclasses import replace

import pytest

import casewright as cw
from casewright.cases.reader import read_by_model
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.reading.offer import Clause, Observable, Offer
from casewright.reading.steps import Step
from casewright.redaction import collect, collecting
from tests.doubles import scripted

WORDS = '"retry" is logged at most 3 times'
OFFER = Offer(
    "A step is {}.",
    {"type": "object"},
    lambda clause, _: Step(clause.words, "run"),
    [Observable("log", "str")],
)
EXAMPLES = {"objection": "", "true": [{"seen_log": "retry " * 3}], "false": [{"seen_log": "retry " * 4}]}


def reading(*checks, steps=(), unclear=""):
    return json.dumps({"clauses": [{"steps": [*steps], "checks": [*checks], "unclear": unclear}]})


def read(*replies, examples=EXAMPLES, offer=OFFER):
    pending = list(replies)

    def answer(prompt):
        if prompt.startswith("You review"):
            return json.dumps({"clauses": [examples]})
        return pending.pop(0) if len(pending) > 1 else pending[0]

    chat = scripted(answer)
    return read_by_model(Model(chat), WORDS, [Clause(WORDS, "expected result")], offer)[0], chat.prompts


def test_a_sound_reading_takes_two_calls_and_the_second_is_blind():
    result, prompts = read(reading("log().count('retry') <= 3"))
    assert (result.doubt, result.checks[0].predicate, len(prompts)) == ("", "seen_log.count('retry') <= 3", 2)
    assert "count(" not in prompts[1]


@pytest.mark.parametrize(
    "reply, doubt",
    [
        (reading("log().count('retry') <= 4"), "passes for"),
        (reading("log().count('retry') < 3"), "fails for"),
        (reading("log() == log() or 'retry'"), "passes for"),
        (reading("log().count('try') <= 3"), "'retry', which the words quote"),
        (reading("len(log()) < 20 and ('retry' or 1)"), "'retry' makes no difference"),
        (reading("['retry', 'retry', 1, 1][len(words(log()))]"), "not seen to fail"),
        (reading(), "no step and no check"),
        (reading(steps=[{}]), "no check"),
        (reading("log().count('retry') <= 3", steps=[{}]), "takes no step"),
        (reading(unclear="which log?"), "which log?"),
        (json.dumps({"clauses": []}), "no usable reply"),
    ],
)
def test_an_unsound_reading_is_not_understood(reply, doubt):
    result, _ = read(reply)
    assert doubt in result.doubt
    assert result.checks == result.steps == []


def test_a_rejected_reading_goes_back_with_the_reason():
    result, prompts = read(reading("log().count('retry') < 3"), reading("log().count('retry') <= 3"))
    assert result.doubt == ""
    assert "the check fails for" in prompts[2]


@pytest.mark.parametrize(
    "examples", [EXAMPLES | {"objection": "no"}, EXAMPLES | {"false": []}, EXAMPLES | {"false": [{}]}]
)
def test_without_the_reviewers_proof_nothing_is_kept(examples):
    assert read(reading("log().count('retry') <= 3"), examples=examples)[0].checks == []


def test_a_constant_is_reported_if_derived_and_rejected_if_copied():
    reply = reading("log().count('retry') <= 3 and 'panic' not in log()")
    assert read(reply)[0].derived == ["panic"]
    assert "what the target shows" in read(reply, offer=replace(OFFER, shown="panic: no"))[0].doubt


def test_a_case_is_never_clipped_to_fit():
    model = Model(cw.Settings(model="ollama:any", context_size=1024))
    assert "LLM_CONTEXT_SIZE" in read_by_model(model, WORDS * 99, [Clause(WORDS, "step")], OFFER)[0].doubt


def test_the_embedded_model_is_not_asked_to_write_checks():
    [read_as] = read_by_model(Model("embedded:not/loaded"), WORDS, [Clause(WORDS, "expected result")], OFFER)
    assert (read_as.checks, read_as.doubt) == ([], "reading this wording takes a larger model")


def test_what_does_not_fit_together_goes_back_to_the_model():
    def vet_whole(clauses):
        if len(clauses[0][2]) > 1:
            raise UnusableReply("One check is enough.")

    check = "log().count('retry') <= 3"
    result, prompts = read(reading(check, check), reading(check), offer=replace(OFFER, vet_whole=vet_whole))
    assert (len(result.checks), "One check is enough." in prompts[1]) == (1, True)


def test_a_domain_may_let_a_result_take_a_step():
    offer = replace(OFFER, results_take_steps=True)
    result, _ = read(reading("log().count('retry') <= 3", steps=[{}]), offer=offer)
    assert (result.doubt, len(result.steps)) == ("", 1)


@pytest.mark.parametrize(("sent", "is_kept"), [("Order 7", True), ("Invoice 7", False)])
def test_only_the_placeholder_of_a_quoted_value_may_change(sent, is_kept):
    chat = scripted(
        reading(steps=[{"text": sent}]), json.dumps({"clauses": [EXAMPLES | {"true": [], "false": []}]})
    )
    words = 'Send "Order {{id}}"'
    [result] = read_by_model(Model(chat), words, [Clause(words, "step")], OFFER)
    assert bool(result.steps) == is_kept


def test_a_quoted_name_is_used_by_observing_the_thing_of_that_name():
    reply = reading("len(words(log())) <= 3")
    assert "'retry', which the words quote" in read(reply)[0].doubt
    assert read(reply, offer=replace(OFFER, label=lambda _: "retry log"))[0].doubt == ""


def test_a_short_secret_is_hidden_from_the_reviewer_too():
    words, steps = "Send the header Api-Key: k-1", [{"headers": {"Api-Key": "<secret-1>"}}]
    chat = scripted(reading(steps=steps), json.dumps({"clauses": [EXAMPLES | {"true": [], "false": []}]}))
    with collecting():
        collect(words)
        [result] = read_by_model(Model(chat), words, [Clause(words, "step")], OFFER)
    assert result.planned == [{"headers": {"Api-Key": "k-1"}}]
    assert "k-1" not in chat.prompts[1]
    assert '"Api-Key": "<secret-1>"' in chat.prompts[1]
