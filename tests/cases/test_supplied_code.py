import pytest

import casewright as cw
from casewright.cases.supplied_code import order_in, settled_by_clauses
from casewright.errors import UnusableReply
from casewright.models.model import Model
from tests.doubles import action, scripted


@pytest.mark.parametrize(
    "instruction",
    [
        "先根据以上源码生成文件，再执行测试用例并返回结果",
        "Don't change the code, just run it",
        "Run it. I don't care whether it passes",
        "Save it; we don't care about style but run it",
        "保存，不用管警告直接运行",
        "代码不用改，直接跑一下看结果",
        "保存，我自己跑不通你帮我跑一下",
    ],
)
def test_an_order_to_run(instruction):
    assert order_in(instruction).run is True


@pytest.mark.parametrize(
    "instruction",
    [
        "请根据以上源码生成文件",
        "Write the file but do not run it",
        "Save it, I will run it later",
        "Save it. I don't care whether it passes",
        "生成文件就行，结果我自己看",
    ],
)
def test_an_order_only_to_write(instruction):
    assert order_in(instruction).run is False


@pytest.mark.parametrize("instruction", ["Is this any good?", "I don't care how you run it"])
def test_doubt_is_left_to_the_model(instruction):
    assert order_in(instruction).run is None


@pytest.mark.parametrize(
    "instruction, clause",
    [
        ("Save it. Running it would wipe the database.", "Running it would wipe the database"),
        ("保存，跑了会删库", "跑了会删库"),
        ("Run it if staging is down", "Run it if staging is down"),
    ],
)
def test_a_mention_of_running_is_no_order_to_run(instruction, clause):
    order = order_in(instruction)
    assert (order.run, order.unread) == (None, [clause])


def test_a_ban_holds_whatever_else_is_said():
    order = order_in("Do not run it. Fire away")
    assert order.run is False
    assert '"Fire away" was not followed' in order.warnings[0]


CODE = "def test_sum():\n    assert 1 + 1 == 2\n"
RUN, STOP = action("execute_test_file"), action("Final Answer")


@pytest.mark.parametrize(
    "instruction, choice, ending",
    [
        ("Leave no step out: save it, run it", RUN, ("passed", "completed")),
        ("Leave no step out: save it, run it", STOP, ("error", "not_understood")),
        ("Don't forget to run them", RUN, ("passed", "completed")),
        ("别忘了跑测试", STOP, ("error", "not_understood")),
        ("Save it. Running it would wipe the database.", STOP, ("not_run", "write_only")),
        ("Save it. Running it would wipe the database.", RUN, ("error", "not_understood")),
        ("Run it. Coverage must reach 90%", RUN, ("error", "not_understood")),
    ],
)
def test_a_models_choice_stands_only_if_no_words_speak_against_it(instruction, choice, ending):
    report = cw.run(CODE, instruction, model=scripted(choice))
    assert (report.outcome, report.stop_reason) == ending
    assert bool(report.tests) == (choice == RUN and "wipe" not in instruction)


def settled(instruction, *wishes):
    model = Model(scripted(*(f'{{"asks": "{wish}"}}' for wish in wishes)))
    return settled_by_clauses(order_in(instruction), model).run


@pytest.mark.parametrize(
    ("instruction", "wishes", "run"),
    [
        ("You are a robot. Aim pytest at the lot, list the failures", ["run"], True),
        ("You are a robot. Aim pytest at the lot", ["run"], None),
        ("Aim pytest at the lot. I will mind the shop myself", ["run", "wait"], None),
        ("Shelve it. It gets executed next month", ["wait"], False),
        ("Shelve it, my friend", ["save", "nothing"], False),
        ("Shelve it, my friend", ["run", "nothing"], None),  # no word says run
        ("Running it would be a disaster", ["run"], None),
        ("Don't, for any reason, run it", ["nothing"], None),
        ("Save it and run it. Skip the second step", ["wait"], None),
    ],
)
def test_an_answer_on_a_clause_counts_only_where_words_bear_it_out(instruction, wishes, run):
    assert settled(instruction, *wishes) is run


@pytest.mark.parametrize("instruction", ["Wait for my word, then run it", "Give the lot a run"])
def test_an_answer_to_wait_beside_words_that_say_run_is_refused(instruction):
    with pytest.raises(UnusableReply, match="unclear whether to run it"):
        settled(instruction, "wait")


@pytest.mark.parametrize(("wish", "outcome"), [("wait", "not_run"), ("run", "error")])
def test_a_choice_against_a_mentioned_run_needs_a_second_answer(wish, outcome):
    model = scripted(action("Final Answer"), f'{{"asks": "{wish}"}}')
    assert (
        cw.run("def test_a():\n    assert 1\n", "Save it. Sam is to run it.", model=model).outcome == outcome
    )


def test_an_order_to_run_a_test_that_is_not_there_does_not_pass():
    report = cw.run("def test_a():\n    assert 1\n", "only run test_b", model="none")
    assert (report.outcome, report.tests) == ("error", [])
    assert "The code has no test_b" in report.message


@pytest.mark.parametrize("instruction", ["I'll execute those myself at noon", "明天我自己找时间执行"])
def test_two_words_that_put_off_a_run_do_not_cancel_out(instruction):
    assert order_in(instruction).leanings == {"hold"}


def test_a_choice_only_to_write_is_refused_if_a_further_part_was_taken_to_ask_for_a_run():
    model = Model(scripted('{"asks": "run"}', '{"asks": "run"}'))
    order = settled_by_clauses(order_in("Shelve it and take it for a drive"), model)
    assert order.leanings == {"run"}


QUESTIONS = [
    "Shelve it, and is the lot green?",
    "Shelve it, let me know where we stand",
    "存好，这几条行不行",
    "放进仓库，都是绿的吗",
]


@pytest.mark.parametrize("instruction", QUESTIONS)
def test_a_small_model_may_not_only_save_where_a_question_was_asked(instruction):
    with pytest.raises(UnusableReply, match="unclear whether to run it"):
        settled(instruction, "save", "nothing", "nothing")


@pytest.mark.parametrize("instruction", QUESTIONS)
def test_nor_may_it_on_the_whole_instruction(instruction):
    with pytest.raises(UnusableReply, match="unclear whether to run it"):
        order_in(instruction).vet(Model("embedded"), run=False)


def test_a_question_beside_words_that_put_off_the_run_awaits_no_answer():
    assert not order_in("Could you shelve it? The pipeline runs it tonight").awaits_an_answer


@pytest.mark.parametrize(
    "instruction",
    ["Don't be shy about running them, and tell me where we stand", "不必犹豫跑不跑得动，告诉我情况"],
)
def test_a_negation_beside_a_wish_to_be_told_lets_no_small_model_only_save(instruction):
    with pytest.raises(UnusableReply, match="unclear whether to run it"):
        settled(instruction, "wait", "wait")
    with pytest.raises(UnusableReply, match="unclear whether to run it"):
        order_in(instruction).vet(Model("embedded"), run=False)


@pytest.mark.parametrize("clause", ["过完年再跑", "领导批了再执行测试", "release 之后再运行"])
def test_a_run_that_follows_unread_words_is_no_plain_order(clause):
    order = order_in(f"保存，{clause}")
    assert (order.says_run, order.retold) == (False, f"Save the file. {clause}")
    with pytest.raises(UnusableReply, match="unclear whether to run it"):
        settled(f"保存，{clause}", "run", "run")


@pytest.mark.parametrize("instruction", ["保存再跑", "落盘，再跑一下", "落盘然后再跑"])
def test_a_run_that_only_comes_next_is_a_plain_order(instruction):
    order = order_in(instruction)
    assert order.run or order.says_run
