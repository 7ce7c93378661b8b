import pytest

from casewright.sources.openapi.validation import Unchecked, first_error
from tests.sources.openapi.specs import TEXT, WHOLE, having, ref, with_body


def fault(value, schema, schemas=None, version="3.0.3"):
    schema, spec = with_body(schema, schemas, version)
    error = first_error(value, schema, spec.definitions)
    return error and (error.validator, *error.absolute_path)


def test_only_a_write_only_property_may_be_missing():
    schemas = {
        "Secret": TEXT | {"writeOnly": True},
        "Fields": {"properties": {"code": ref("Secret"), "name": TEXT}},
        "Demands": {"required": ["code", "name"]},
    }
    schema = {"items": {"allOf": [ref("Demands"), ref("Fields")]}}
    assert fault([{"name": "a"}], schema, schemas) is None
    assert fault([{"name": "a"}, {}], schema, schemas) == ("required", 1)
    assert fault({"name": "a"}, ref("Demands"), schemas) == ("required",)


@pytest.mark.parametrize(
    ("number", "step", "fits"), [(0.3, 0.1, True), (4.35, 0.05, True), (0.31, 0.1, False)]
)
def test_multiples_are_decimal(number, step, fits):
    assert (fault(number, {"multipleOf": step}) is None) == fits


@pytest.mark.parametrize(("version", "expected"), [("2.0", None), ("3.0.1", None), ("3.1.0", ("maxLength",))])
def test_keywords_beside_a_reference_count_from_3_1(version, expected):
    assert fault("long", ref("Word") | {"maxLength": 2}, {"Word": TEXT}, version) == expected


def test_an_unquoted_choice_is_read_as_its_type():
    assert fault("1", TEXT | {"enum": [1, 2]}) is None


@pytest.mark.parametrize("start", ["Payment", "Card"])
@pytest.mark.parametrize(("mapping", "card", "cash"), [({}, "Card", "Cash"), ({"c": "Card"}, "c", "Cash")])
def test_a_discriminator_picks_the_schema(start, mapping, card, cash):
    union = {"oneOf": [ref("Card"), ref("Cash")], "discriminator": {"propertyName": "by", "mapping": mapping}}
    schemas = {
        "Payment": union | having(by=TEXT, sum=WHOLE),
        "Card": {"allOf": [ref("Payment"), {"properties": {"digits": WHOLE}}]},
        "Cash": {"allOf": [ref("Payment")]},
    }
    schema = {"properties": {"first": ref(start), "paid": ref("Payment")}}

    def paid(**fields):
        return fault({"paid": {"sum": 1} | fields}, schema, schemas)

    assert paid(by=card, digits=4) is None
    assert paid(by=cash, digits="none") is None
    assert paid(by=card, digits="none") == ("type", "paid", "digits")
    assert paid(by="cheque") == ("enum", "paid", "by")
    assert fault({"first": {"by": card}}, schema, schemas) == ("required", "first")


def test_a_member_may_state_its_own_tag_and_a_union_may_be_null():
    schemas = {"A": having(by={"enum": ["first"]}), "B": having(by={"const": "second"})}
    schema = {"oneOf": [ref("A"), ref("B")], "discriminator": {"propertyName": "by"}, "nullable": True}
    assert [fault(it, schema, schemas) for it in ({"by": "first"}, {"by": "second"}, None)] == [None] * 3


def test_endless_work_is_cut(monkeypatch):
    monkeypatch.setattr("casewright.sources.openapi.validation.VALIDATION_SECONDS", 0.05)
    schemas = {f"S{n}": {"allOf": [ref(f"S{n + 1}")] * 9} for n in range(30)} | {"S30": having(a=TEXT)}
    with pytest.raises(Unchecked, match="seconds"):
        fault({"a": ""}, ref("S0"), schemas)
    with pytest.raises(Unchecked, match="seconds"):
        fault("a" * 60 + "!", {"pattern": "^(a|aa)+$"})


def test_a_deep_value_is_not_checked():
    value = []
    for _ in range(2_000):
        value = [value]
    with pytest.raises(Unchecked, match="nested"):
        fault(value, ref("Lists"), {"Lists": {"items": ref("Lists")}})
