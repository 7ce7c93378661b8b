"""Arguments that are objects, and what becomes of them."""

import pytest


def test_a_protocol_gets_an_autospecced_mock_that_returns_and_raises(found):
    source = """
        from typing import Protocol

        class Gateway(Protocol):
            def charge(self, cents: int) -> str: ...

        def pay(gateway: Gateway) -> str:
            try:
                return "paid " + gateway.charge(250)
            except TimeoutError:
                return "later"
    """
    tests = found(source, tries=60)
    tests.one_with("create_autospec(Gateway, instance=True)", "gateway.charge.return_value = '", "(250)")
    tests.one_with("gateway.charge.side_effect = TimeoutError(", "== 'later'")


def test_a_class_that_can_be_built_is_neither_mocked_nor_replaced_by_a_dict(found):
    source = """
        class Cart:
            def __init__(self, size: int):
                self.size = size

        def describe(cart: Cart) -> str:
            return "some" if cart else "none"
    """
    tests = found(source, "describe({'a': 1})", tries=30)
    tests.one_with("describe(", "Cart(")
    assert not [test for test in tests if "mock" in test or "describe({" in test]


def test_an_unannotated_collaborator_has_the_members_that_the_code_uses(found):
    source = """
        def deactivate(session):
            user = session.find("ann")
            if user is None:
                return False
            user.active = False
            session.commit()
            return True
    """
    tests = found(source, tries=100)
    tests.one_with("spec=['find', 'commit']", "is True", "assert session.commit.")
    tests.one_with("session.find.return_value = None", "is False")


def test_a_connection_is_a_real_one_and_its_rows_are_asserted(found):
    source = """
        import sqlite3

        SCHEMA = "CREATE TABLE items (name TEXT, count INTEGER)"

        def add(connection: sqlite3.Connection) -> None:
            connection.execute("INSERT INTO items VALUES ('pen', 5)")
    """
    found(source, tries=10).one_with("sqlite3.connect(':memory:')", "SELECT * FROM items", "('pen', 5)]")


@pytest.mark.slow
def test_a_frame_gets_the_columns_that_are_read_and_its_cells_are_asserted(found):
    source = """
        import pandas as pd

        def with_total(orders: pd.DataFrame) -> pd.DataFrame:
            return orders.assign(total=orders["price"] * orders["count"])
    """
    found(source, tries=20).one_with("'price': [", "'count': [", ".to_dict('list') == {", "'total': [")


def test_a_number_serves_a_protocol_that_numbers_support(found):
    source = "from typing import SupportsInt\n\ndef half(n: SupportsInt) -> int:\n    return int(n) // 2"
    tests = found(source, tries=5)
    assert tests and not [test for test in tests if "mock" in test]
