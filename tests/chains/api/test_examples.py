from random import Random

import pytest

from casewright.chains.api.spec.examples import Examples
from casewright.sources.documents import parse_yaml
from casewright.sources.openapi.validation import first_error
from casewright.targets.api.values import ABSENT, resolve
from tests.sources.openapi.specs import TEXT, WHOLE, having, ref, with_body

NUMBER = {"type": "number"}


def example(schema, schemas=None, version="3.0.3"):
    schema, spec = with_body(schema, schemas, version)
    value = resolve(Examples(spec, Random(1), lambda _: None).first(schema, "body"), {})
    assert value is ABSENT or first_error(value, schema, spec.definitions) is None
    return value


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (TEXT | {"example": 7}, "7"),
        (WHOLE | {"example": "12"}, 12),
        (WHOLE | {"example": "a dozen"}, 1),
        (WHOLE | {"default": 0, "minimum": 3}, 3),
        ({"type": "boolean", "example": "true"}, True),
        (TEXT | {"example": ["a"]}, "sample"),
        (WHOLE | {"multipleOf": 5, "minimum": 12}, 15),
        (WHOLE | {"multipleOf": 2.5}, 5),
        (NUMBER | {"multipleOf": 0.1, "maximum": 0.35}, 0.3),
        (NUMBER | {"exclusiveMinimum": 0, "exclusiveMaximum": 1}, 0.5),
        ({"items": {"enum": ["a", "b"]}, "minItems": 2, "uniqueItems": True}, ["a", "b"]),
        ({"prefixItems": [WHOLE, TEXT], "items": False}, [1, "sample"]),
    ],
)
def test_a_value_follows_its_schema(schema, expected):
    assert repr(example(having(it=schema))["it"]) == repr(expected)


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (having(kids={"type": "array", "items": ref("Node")}), {"kids": []}),
        (having(next=ref("Node") | {"nullable": True}), {"next": None}),
        ({"oneOf": [having(left=ref("Node")), having(leaf=WHOLE)]}, {"left": {"leaf": 1}}),
        ({"type": "array", "items": ref("Node")}, [[]]),
        (having(**{f"n{n}": ref("Node") for n in range(50)}), ABSENT),
    ],
)
def test_recursion_ends_as_the_schema_allows(node, expected):
    assert example(ref("Node"), {"Node": node}) == expected


def test_long_nesting_and_inheritance_are_followed():
    nested = {f"S{n}": having(a=ref(f"S{n + 1}")) for n in range(12)} | {"S12": WHOLE}
    assert str(example(ref("S0"), nested)).count("a") == 12
    heirs = {f"S{n}": {"allOf": [ref(f"S{n + 1}"), having(**{f"p{n}": WHOLE})]} for n in range(12)}
    assert len(example(ref("S0"), heirs | {"S12": {}})) == 12


@pytest.mark.parametrize(
    "level",
    [
        lambda below: having(**dict.fromkeys("abcdefghij", below)),
        lambda below: {"type": "array", "minItems": 20, "items": below},
    ],
)
def test_a_schema_that_explodes_gives_nothing(level):
    assert example(ref("S0"), {f"S{n}": level(ref(f"S{n + 1}")) for n in range(9)} | {"S9": WHOLE}) is ABSENT


def test_read_only_holds_wherever_it_is_said():
    base = {"properties": {"made": {"allOf": [ref("Stamp")]}, "size": WHOLE}}
    schema = {"allOf": [base, having(made={"description": "When"}, size={"minimum": 2})]}
    schema, spec = with_body(schema, {"Stamp": TEXT | {"readOnly": True}})
    assert Examples(spec, Random(1), lambda _: None).first(schema, "body") == {"size": 2}


@pytest.mark.parametrize("start", ["Pet", "Cat", "Either"])
def test_a_discriminator_names_what_is_sent(start):
    discriminator = {"propertyName": "sort", "mapping": {"feline": ref("Cat")["$ref"]}}
    schemas = {
        "Pet": having(sort=TEXT) | {"discriminator": discriminator},
        "Cat": {"allOf": [ref("Pet"), having(lives=WHOLE)]},
        "Either": {"oneOf": [ref("Cat")], "discriminator": discriminator},
    }
    assert example(ref(start), schemas) == {"sort": "feline", "lives": 1}


@pytest.mark.parametrize(
    ("name", "schema", "expected"),
    [
        ("tags", "{type: array, items: {type: string}, example: [red, 1.10]}", ["red", "1.10"]),
        ("sizes", "{type: array, items: {enum: [s, m]}, example: [xl]}", ["s"]),
        ("since", "{type: string, format: date, example: 2024-01-02}", "2024-01-02"),
        ("page_token", "{type: string, example: abc}", "abc"),
        ("owner_id", "{type: integer, example: 7}", 7),
        ("order", "{type: string, enum: [up, down], example: down}", "down"),
        ("version", "{type: string, enum: [1.10, 1.20]}", "1.10"),
        ("phone", "{type: string, example: +8613800138000}", "+8613800138000"),
        ("price", "{type: number, minimum: 2.50, maximum: 2.50, example: 1.10}", 2.5),
    ],
)
def test_a_read_sends_the_example_as_it_is_written(name, schema, expected):
    schema, spec = with_body(parse_yaml(schema, "a.yaml"), None, "3.0.3")
    assert Examples(spec, Random(1), lambda _: None, only_reads=True).first(schema, name) == expected


def test_a_write_makes_up_its_names():
    assert example(having(name=TEXT | {"example": "pen"}))["name"].startswith("name")
