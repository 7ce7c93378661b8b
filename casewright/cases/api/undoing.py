"""Which records of a test are deleted again, and which request a clean-up undoes."""

from collections.abc import Mapping

from casewright.cases.api.addresses import segments
from casewright.cases.api.memory import written
from casewright.naming import function
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.catalog import Catalog
from casewright.targets.api.values import Expr, key_of, label, leaves, source, text

FIXTURES = {
    "after_test": function(
        "after_test",
        [],
        ['"""Deletes what a set-up made."""', "yield from leftovers()"],
        ["@pytest.fixture"],
    ),
    "after_file": function(
        "after_file",
        [],
        ['"""Deletes what the steps made, once no later case can need it."""', "yield from leftovers()"],
        ["@pytest.fixture(scope='module')"],
    ),
}


def removal(via: str, response: str, address: str | Expr, *, is_set_up: bool, is_ours: bool) -> str:
    """The statement that has a record deleted later. `is_ours` vouches for it even without a 201."""
    fixture = "after_test" if is_set_up else "after_file"
    return f"{fixture}({via}, {response}, lambda {response}: {source(address)}{', is_ours=True' if is_ours else ''})"


def address_below(call: Call, response: str, catalog: Catalog) -> str | Expr | None:
    """Where the record that a POST makes can be read and deleted, if the known requests show that."""
    path = str(label(call.url)).rstrip("/")
    below = [it for it in catalog.at(f"{path}/0") if it.segments[-1].startswith("{")]
    if call.method != "POST" or not {"GET", "DELETE"} <= {it.call.method for it in below}:
        return None
    names = dict.fromkeys([below[0].segments[-1].strip("{}"), "id"])
    own = written(f"segment(field({response}, {', '.join(map(repr, names))}))", "id", response)
    slash = "" if str(label(call.url)).endswith("/") else "/"
    return text(call.url, slash, own, "/" if below[0].path.endswith("/") else "")


def maker_of(clean_up: Call, writes: Mapping[str, Call]) -> str:
    """The response of the earlier write that the clean-up undoes or, if that cannot be told, of the first."""
    parts = segments(str(label(clean_up.url)))
    for response, call in writes.items():
        names = [str(label(it)) for at, it in leaves(call.body) if safety.is_name_like(key_of(at))]
        if response in clean_up.uses or call.url == clean_up.url or set(parts[-1:]) & set(names):
            return response
    return next(iter(writes), "")
