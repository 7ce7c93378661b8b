"""Near misses: each predicate here is true, or nearly so, for a reason that the words did not mean."""

from pathlib import Path

import pytest

import casewright as cw

CHAINED = "try: int('x')\nexcept ValueError: int(None)"


@pytest.mark.parametrize(
    ("clause", "program", "outcome"),
    [
        ('it prints "ok"', "print('not ok')", "failed"),
        ('the output says "valid"', "print('invalid')", "failed"),
        ('the output contains "id"', "print('user_id')", "passed"),
        ('the output contains "total: 42"', "print('total: 420')", "error"),
        ('the output ends with "42"', "print(142)", "error"),
        ("输出包含“通过”", "print('未通过')", "error"),
        ("it prints a greeting", "print('hello')", "error"),
        ("it prints all good", "print('all bad')", "error"),
        ("it reports success", "print('success: false')", "error"),
        ('it logs "slow"', "import logging; logging.warning('slow')", "passed"),
        ('old.json still contains "42" and it does not print "x"', "print('x')", "failed"),
        ('old.json still exists, it exits 0 and the last line is "x"', "print('x')", "passed"),
        ("the output is numeric", "print(3)", "error"),
        ("it fails with ValueError", CHAINED, "failed"),
        ("it fails with TypeError", CHAINED, "passed"),
        ('it does not print "WARNING"', "1 / 0", "error"),
        ('it exits 2 and does not print "done"', "raise SystemExit(2)", "passed"),
        ("job.lock does not exist", "1 / 0", "error"),
        ("it finishes within 20 seconds", "1 / 0", "error"),
        ("there are no errors", "print('12:00 ERROR disk full')", "error"),
        ("there are no errors", "print('0 errors')", "passed"),
        ("there are no errors", "print('Import failed: 3 bad records')", "error"),
        ("没有异常", "print('导入失败：3 条记录异常')", "error"),
        ("all tests pass", "print('2 failed')", "error"),
        ("total is 3", "print('total: 3')", "error"),
        ("total in the JSON is 3", "print('total: 3')", "failed"),
        ("total is not 3", "print('{}')", "failed"),
        ("n is 1", """print('{"n": 2}\\n{"n": 1}')""", "error"),
        ("the output is valid JSON with n set to 1", """print('oops\\n{"n": 1}')""", "failed"),
        ("total in old.json is 42", "pass", "error"),
        ("total in old.json is 41", "pass", "failed"),
        ("old.json exists", "pass", "error"),
        ("old.json still exists", "pass", "passed"),
        ("total in old.json is 42", """open('old.json', 'w').write('{"total":  42}')""", "passed"),
        ("""it prints "') or True or ('" """, "print('x')", "failed"),
    ],
)
def test_a_check_passes_only_for_the_reason_that_was_meant(clause, program, outcome):
    Path("job.py").write_text(program, encoding="utf-8")
    Path("old.json").write_text('{"total": 42}')
    report = cw.ask(f"Run job.py and confirm {clause}", model="none")
    assert report.outcome == outcome, report
    assert (report.stop_reason == "not_understood") == (outcome == "error")


def test_the_headline_tells_an_undecided_rule_from_words_that_were_not_understood():
    Path("job.py").write_text("import no_such_module")
    report = cw.ask('run job.py, the output does not contain "dup"', model="none")
    assert report.summary == "undecided: the run ended badly (exit code 1)"
    assert report.stop_reason == "not_understood"
    assert cw.ask("run job.py, it feels snappy enough", model="none").summary == "not understood in full"


@pytest.mark.parametrize(
    ("instruction", "outcome"),
    [
        ("Run idle.py and make.py, then confirm out.txt exists", "passed"),
        ("Run idle.py and make.py in parallel, then confirm out.txt exists", "passed"),
        ("Run idle.py and make.py, confirm idle.py exits 0 and out.txt does not exist", "failed"),
        ("Run make.py, then run idle.py and confirm it creates out.txt", "error"),
        ("Run make.py, then run idle.py and confirm out.txt exists", "passed"),
    ],
)
def test_a_file_is_looked_at_when_the_words_say(instruction, outcome):
    Path("idle.py").touch()
    Path("make.py").write_text("import time\ntime.sleep(0.1)\nopen('out.txt', 'w')")
    assert cw.ask(instruction, model="none").outcome == outcome


def test_a_test_that_could_not_be_run_leaves_the_counts_open():
    Path("test_a.py").write_text("def test_a(missing_fixture):\n    assert 0\n")
    report = cw.ask("Run test_a.py and confirm 0 tests fail", model="none")
    assert (report.outcome, report.stop_reason) == ("error", "not_understood")
