import pytest

from casewright.cases.programs.error_lines import certain_error, possible_error

TROUBLE = """\
导入失败：3 条记录异常
导入失败：0 条记录被导入
成功 0 条，失败 10 条
成功 0 条失败 3 条
第 0 条记录异常
无法连接数据库
Import failed: 3 bad records
Import failed: 0 records were saved
Import failed: 0 of 5 saved
Import failed: None
12:00 ERROR disk
caught KeyError: 0
worker 0 failed
10 failed
passed: 0 failed: 3
passed: 0 failed: 3 skipped: 1
warnings 0 errors 2
no errors, 1 failure
error rate: 0.5
{"error_count": 3}
{"errors": ["x"]}
Could not open a.csv"""
CALM = """\
0 failed
5 passed, 0 failed in 0.1s
5 passed 0 failed 2 skipped
0 tests failed
No tests failed.
no errors
Finished with 0 errors and 2 warnings
Done without any errors
errors: 0
failed=0 skipped=2
Tests run: 4, Failures: 0, Errors: 0
{"error": null, "errors": [], "error_count": 0}
Errors: none
see errors.log
failover is ready
成功 3 条，失败 0 条
0 条记录异常
错误：0
失败数：0
没有报错
未发现任何异常"""


@pytest.mark.parametrize("line", TROUBLE.splitlines())
def test_a_word_for_trouble_may_report_an_error(line):
    assert possible_error(f"0 errors\n{line}\n") > len("0 errors")


@pytest.mark.parametrize("line", CALM.splitlines())
def test_trouble_that_is_denied_or_counted_as_zero_is_none(line):
    output = f"start\n{line}\n3 rows\n"
    assert (possible_error(output), certain_error(output)) == (None, None)


@pytest.mark.parametrize("line", ["Error: 0 rows", "KeyError: 0", "[ERROR] disk", "错误：磁盘已满"])
def test_a_line_that_begins_as_an_error_message_is_one(line):
    assert certain_error(line) == 0
