import pytest

from casewright.prose import NotUnderstood
from casewright.reading.screen_outline import Outline, values_in
from casewright.sources.screens import read_screen
from casewright.targets.screen.tree import page_tree


def node(role, *children, **more):
    return {"role": role, "ref": f"e{id(more)}", "children": [*children], **more}


def tree(likes="7", *more):
    header = node("row", node("columnheader", name="Item"))
    captured = [
        node("heading", name="Welcome back"),
        node("paragraph", text=f"Likes: {likes}"),
        node("status", text="Not saved"),
        node("textbox", name="Key", text="hunter2"),
        node("checkbox", name="Gift", checked=True),
        node("table", header, node("row", node("cell", name="pear $30"))),
        *more,
    ]
    return page_tree(captured, read_screen(captured))


def test_a_step_sees_values_but_never_what_is_in_a_field():
    text, _ = Outline(str, with_values=True).of(tree(), "", 999)
    assert all(it in text for it in ("Likes: 7", "Not saved", "(checked)", "pear $30"))
    assert "hunter2" not in text


def test_a_check_sees_only_the_shape():
    text, _ = Outline(str, with_values=False).of(tree(), "", 999)
    assert all(it in text for it in ("Likes: #", 'columns: "Item"', "a $#"))
    assert not any(it in text for it in ("Not saved", "hunter2", "checked", "pear", "30"))
    assert list(values_in(text)) == ["Welcome back"]


def test_an_element_keeps_its_reference_when_its_value_changes():
    outline = Outline(str, with_values=False)
    assert outline.of(tree("7"), "", 999)[0] == outline.of(tree("1,200"), "", 999)[0]


def test_of_a_long_screen_what_the_words_name_is_kept():
    long = tree("7", *(node("button", name=f"Item {n}") for n in range(500)))
    text, _ = Outline(str, with_values=True).of(long, "pick 321", 300)
    assert '"Item 321"' in text
    assert "left out" in text
    with pytest.raises(NotUnderstood, match="LLM_CONTEXT_SIZE"):
        Outline(str, with_values=True).of(long, "", 10)
