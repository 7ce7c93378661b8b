import pytest

from casewright.chains.merging import Merge, Part, digests, joined, split

OLD = '''"""Mine."""

import pytest

NAME = "a"


def helper():
    return 1


@pytest.fixture
def prepared():
    return NAME


def test_a(prepared):
    assert helper() and prepared == "a"
    # the end of test_a
'''
FRESH = (
    OLD.replace('"a"', '"b"')
    .replace("test_a(prepared):\n", "test_b(prepared):\n    assert os.sep and dict(prepared=1)['prepared']\n")
    .replace("return 1", "return 2")
    .replace("import pytest", "import os\n\nimport pytest")
)


def merged(users):
    merge = Merge(split(users), digests(split(OLD)))
    merge.take(split(FRESH), {"test_b": "test_a"})
    return merge


@pytest.mark.parametrize(
    "source", [OLD, "a = 1; b = 2\n# last\n", 'x = """\n  # \x0c\u2028\n"""\n', "# only\n", ""]
)
def test_the_parts_are_the_whole_file(source):
    assert joined(split(source)) == source


@pytest.mark.parametrize(
    "edited",
    ["f(1, 'a  b')", "f(1, 'a b')  # why", "f(True, 'a b')", "f(1, x='a b')", "g(1, 'a b')", "f(0, 'a b')"],
)
def test_any_edit_but_one_of_layout_changes_the_digest(edited):
    assert Part("f(1, 'a b')\n").digest == Part('\nf(\n  1,\n  "a b",\n)\n').digest != Part(edited).digest


def test_fixtures_and_constants_that_clash_are_renamed_and_helpers_replaced():
    names = {}
    exec(merged(OLD).source(), names)
    assert (names["NAME"], names["NAME_2"], names["helper"]()) == ("a", "b", 2)
    names["test_a"](prepared=names["prepared"].__wrapped__())
    names["test_b"](prepared_2=names["prepared_2"].__wrapped__())


def test_an_edited_helper_and_the_users_imports_stay():
    merge = merged(OLD.replace("return 1", "return 3").replace("import pytest", "import pytest, json"))
    assert merge.conflicts == ["helper"]
    assert "return 3" in merge.source()
    assert "import pytest, json\nimport os\n" in merge.source()


def test_what_only_a_removed_test_used_goes_with_it():
    merge = Merge(split(OLD), digests(split(OLD)))
    merge.remove(merge.find("test_a"), "")
    merge.take([], {})
    assert merge.source().strip() == '"""Mine."""'
