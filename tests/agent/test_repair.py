from pathlib import Path

import casewright as cw
from tests.doubles import fenced, scripted

BROKEN = "def test_root():\n    assert math.sqrt(9) == 3\n"
MENDED = f"import math\n\n\n{BROKEN}"


def repair(code, chat):
    return cw.run(code, filename="test_a.py", model=chat, repair=True)


def echo(old, new):
    """A reply that is the excerpt in the prompt, with one change."""
    return lambda prompt: fenced(prompt.rpartition("```python\n")[2].partition("```")[0].replace(old, new))


def test_a_refused_repair_is_followed_by_a_good_one_and_its_diff():
    chat = scripted(fenced(BROKEN.replace("math.sqrt(9)", "3")), fenced(MENDED))
    report = repair(BROKEN, chat)
    assert (report.outcome, report.usage.model_calls) == ("passed", 2)
    assert "+import math" in report.repairs[0]
    assert "NameError" in chat.prompts[0]
    assert "cannot be used" in chat.prompts[1]
    assert Path("test_a.py").read_text() == MENDED


def test_of_a_proposal_that_also_weakens_only_the_import_is_taken():
    assert repair(BROKEN, scripted(fenced(MENDED.replace("== 3", "> 0")))).outcome == "passed"
    assert Path("test_a.py").read_text() == MENDED


def test_a_wrong_module_path_is_replaced():
    Path("shop").mkdir()
    Path("shop/cart.py").write_text("def one():\n    return 1\n")
    code = "from cart import one\n\ndef test_one():\n    assert one() == 2\n"
    chat = scripted(fenced("from shop.cart import one\n\ndef test_one():\n    assert one() == 1\n"))
    assert repair(code, chat).outcome == "failed"
    assert "`from shop.cart import one`" in chat.prompts[0]
    assert Path("test_a.py").read_text() == code.replace("cart", "shop.cart")


def test_three_refused_attempts_leave_the_file_alone():
    chat = scripted(fenced("def test_root():\n    pass\n"))
    report = repair(BROKEN, chat)
    assert (report.outcome, report.stop_reason, len(chat.prompts)) == ("failed", "repair_limit", 3)
    assert Path("test_a.py").read_text() == BROKEN


def test_accepted_repairs_count_towards_the_three_attempts():
    chat = scripted("No idea.", "Still none.", fenced(f"import os\n{BROKEN}"), fenced(MENDED))
    assert (repair(BROKEN, chat).stop_reason, len(chat.prompts)) == ("repair_limit", 3)


def test_a_failing_test_is_not_repaired():
    chat = scripted("unused")
    assert (repair("def test_a():\n    assert 1 == 2\n", chat).outcome, chat.prompts) == ("failed", [])


def test_the_users_own_file_is_kept_and_the_model_learns_where_a_name_lives():
    Path("calc.py").write_text("def one():\n    return 1\n")
    code = "def test_one():\n    assert one() == 1\n"
    Path("test_a.py").write_text(code)
    chat = scripted(fenced(f"from calc import one\n{code}"))
    assert repair(code, chat).outcome == "passed"
    assert "`from calc import one`" in chat.prompts[0]
    assert Path("test_a.py").read_text() == code
    assert Path("test_a_repaired.py").read_text().startswith("from calc")


def test_a_fixture_that_raises_is_mended():
    code = "import pytest\n@pytest.fixture\ndef n():\n    return 'a'.uper()\ndef test_n(n):\n    assert n == 'A'\n"
    assert repair(code, scripted(echo("uper", "upper"))).outcome == "passed"


def test_of_a_long_file_only_the_fault_is_shown_and_its_secrets_survive():
    tests = [
        f"def test_{n}():\n    password = 'hunter-{n}-two'\n    assert password\n\n\n" for n in range(30)
    ]
    good = "".join(tests)
    chat = scripted(echo("test_20()", "test_20():"))
    report = repair(good.replace("test_20():", "test_20()"), chat)
    assert (report.outcome, report.counts.passed) == ("passed", 30)
    assert Path("test_a.py").read_text() == good
    assert "test_19" not in chat.prompts[0]
    assert "hunter" not in chat.prompts[0] + report.to_json()
