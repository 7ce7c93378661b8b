from types import SimpleNamespace

import pytest

from casewright.prose import NotUnderstood
from casewright.sources.screens import read_screen
from casewright.targets.app import helpers
from casewright.targets.app.observing import observation
from casewright.targets.screen.driver import Query
from casewright.targets.screen.tree import app_tree


def rows(*names):
    inner = "".join(f'<Layout><TextView text="{it}"/><Button text="Open"/></Layout>' for it in names)
    return f"<RecyclerView>{inner}</RecyclerView>"


SOURCE = f"""<hierarchy><TextView text="Total: 3"/><TextView text="Saved"/>
<TextView text="12" resource-id="shop:id/badge"/>{rows("pear", "plum")}{rows("fig")}</hierarchy>"""
TREE = app_tree(read_screen(SOURCE))
TOTAL, SAVED, BADGE, FIRST, SECOND = TREE.children


def test_rows_stand_under_their_own_list():
    assert [row.texts for row in FIRST.children] == [["pear", "Open"], ["plum", "Open"]]
    assert [row.texts for row in SECOND.children] == [["fig", "Open"]]


def test_the_items_of_each_list_are_read():
    scope = {**vars(helpers), "app": SimpleNamespace(page_source=SOURCE)}
    assert eval(observation(Query("items", FIRST)), scope) == ["pear\tOpen", "plum\tOpen"]
    assert eval(observation(Query("items", SECOND)), scope) == ["fig\tOpen"]


def test_a_text_is_never_found_by_its_value():
    assert "'shop:id/badge'" in observation(Query("text", BADGE))
    assert 'starts-with(@text, "Total: ")' in observation(Query("text", TOTAL))
    with pytest.raises(NotUnderstood):
        observation(Query("text", SAVED))
