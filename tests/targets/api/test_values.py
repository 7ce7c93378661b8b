import ast
import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casewright.explorer.regex_strings import matching
from casewright.naming import docstring, function, identifier
from casewright.sources.kinds import Upload
from casewright.targets.api.call import Call
from casewright.targets.api.values import resolve, source, text, variable

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@given(JSON, st.text(), st.text(), st.text())
def test_the_source_of_a_value_gives_that_value(plain, before, key, after):
    tree = [plain, text(before, variable("item", (key,)), after)]
    scope = {"item": {key: 7}}
    assert eval(source(tree), scope.copy()) == resolve(tree, scope) == [plain, f"{before}7{after}"]


@given(st.text() | st.text(st.sampled_from('"\\\n \r\x00a')))
def test_any_text_stays_inside_its_docstring_and_makes_a_name(words):
    (definition,) = ast.parse(function(identifier(words), [], [docstring(words)])).body
    assert [type(statement.value) for statement in definition.body] == [ast.Constant]


@pytest.mark.parametrize(
    "pattern", [r"^[A-Z]{3}-\d{4}$", r"(a|bc)+\1", r"[^/%]*x", r"\w+@\w+\.(com|org)", "[一-龥]{2}"]
)
def test_a_sample_matches_its_pattern(pattern):
    assert all(re.fullmatch(pattern, matching(pattern, Random(seed))) for seed in range(20))


@pytest.mark.parametrize("pattern", ["(", "a{99999999}", "((((a{99}){99}){99}){99})"])
def test_a_broken_or_huge_pattern_gives_no_sample(pattern):
    assert matching(pattern, Random(0)) is None


def test_a_field_of_several_files_is_sent_once_for_each():
    call = Call("POST", "/up", encoding="multipart", body={"files": [Upload("a", b"1"), Upload("b", b"2")]})
    assert [(name, part[0]) for name, part in call.arguments["files"]] == [("files", "a"), ("files", "b")]
