"""The typed values that readers give."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Schema = dict[str, Any]


@dataclass(frozen=True)
class Upload:
    filename: str
    content: bytes
    content_type: str = "application/octet-stream"


@dataclass(frozen=True)
class Layout:
    """What it takes, beside names and values, to send a query or a body as it was recorded."""

    charset: str = "utf-8"
    order: tuple[str, ...] = ()  # the name of each field, where a name's values are not sent as one list
    bare: tuple[str, ...] = ()  # the names that have no "=", as in ?wsdl


class Unquoted(str):
    """A {{variable}} that stands in JSON with no quotes around it."""


@dataclass(frozen=True)
class Assignment:
    """A script sets a variable to a JSON value, or to text that may hold {{variables}}."""

    name: str
    value: Any
    computed: bool = False  # whether those are filled in at once, as opposed to at each use
    conditional: bool = False


@dataclass
class Request:
    """`body` is a JSON value, a dict of form fields (for multipart, Uploads too), or str or bytes if raw."""

    method: str
    url: str  # with no query; absolute, or a path when the file names no host
    query: list[tuple[str, str]] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    encoding: Literal["json", "form", "multipart", "raw"] | None = None
    body: Any = None
    basic_auth: tuple[str, str] | None = None
    query_layout: Layout = Layout()
    body_layout: Layout = Layout()


@dataclass
class Response:
    status: int
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    cookies: dict[str, str] = field(default_factory=dict)  # those that it set
    text: str = ""  # empty if binary or not recorded


@dataclass
class Exchange:
    """One request of a capture, a collection or a curl command.

    In a collection, `{{name}}` is left in the request only where a script sets that variable, where it
    is dynamic (`{{$guid}}`), or where nothing defines it.
    """

    name: str
    where: str
    request: Request
    response: Response | None = None
    noise: str = ""  # why it is no API call: a static asset, a preflight, a beacon
    saves: dict[str, tuple[str | int, ...]] = field(default_factory=dict)  # variable: path in the JSON reply
    expected_statuses: tuple[int, ...] = ()  # from a test script, like the next two
    expected_keys: list[tuple[str | int, ...]] = field(default_factory=list)
    expected_values: dict[tuple[str | int, ...], Any] = field(default_factory=dict)
    sets_before: list[Assignment] = field(default_factory=list)
    sets_after: list[Assignment] = field(default_factory=list)


@dataclass
class Traffic:
    name: str
    exchanges: list[Exchange]  # in the order in which they were sent
    variables: dict[str, str] = field(default_factory=dict)  # first values of those that a script sets
    warnings: list[str] = field(default_factory=list)
    kind: Literal["har", "postman", "curl"] = "har"


@dataclass(frozen=True)
class Style:
    """How a parameter, or a field of a form, is written."""

    name: str  # simple, label, matrix, form or deepObject; or field, for a form's field that states none
    explode: bool = False
    separator: str = ","
    media_type: str = ""


@dataclass
class Parameter:
    name: str
    location: Literal["path", "query", "header", "cookie"]
    required: bool
    schema: Schema
    style: Style | None = None  # None for the default of its location


@dataclass
class Operation:
    method: str
    path: str
    operation_id: str = ""
    summary: str = ""
    parameters: list[Parameter] = field(default_factory=list)
    media_type: str | None = None  # of the body; JSON is preferred where there are several
    body: Schema | None = None
    body_required: bool = False
    responses: dict[str, Schema | None] = field(default_factory=dict)  # "200", "4XX" or "default": its JSON
    secured: bool = False
    secured_by_default: bool = False  # only by the scheme that the spec states for all
    encodings: dict[str, Style] = field(default_factory=dict)  # of a form's fields
    base_path: str | None = None  # of a server of its own
    tag: str = ""  # its first
    # OpenAPI links: for an operationId, or "METHOD /path", where in this reply each of its parameters is.
    links: dict[str, dict[str, tuple[str | int, ...]]] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


@dataclass(frozen=True)
class Scheme:
    """A way to authenticate."""

    kind: str  # basic, bearer, password for that flow of OAuth 2, or a key's place: header, query or cookie
    name: str = ""  # of the header, parameter or cookie, or the URL that gives a token for a password
    prefix: str = ""  # before the key, such as "Token "


@dataclass
class Spec:
    """Whatever the OpenAPI version, schemas are JSON Schema 2020-12.

    Every `$ref` reads `#/$defs/NAME`, with NAME a key of `definitions` that needs no escaping. Examples
    are in `examples`, a list, and a file is `{"type": "string", "format": "binary"}`.
    """

    name: str
    operations: list[Operation]
    definitions: dict[str, Schema] = field(default_factory=dict)
    base_path: str = ""  # of its first server, such as /v1; the host is never used
    warnings: list[str] = field(default_factory=list)
    schemes: list[Scheme] = field(default_factory=list)


@dataclass
class Step:
    action: str
    expected: str = ""
    data: str = ""  # test data that was written beside this one step
    label: str = ""  # where its position does not give it, as in "Step 2 of TC-01"
    # A precondition may cite another case. Its steps are then a set-up, and later preconditions follow them.
    # Only while a case is assembled is "clean-up" a role. After that, such a step says so in its words.
    role: Literal["step", "set-up", "precondition", "clean-up"] = "step"


@dataclass
class Case:
    """A manual test case. An expected result that belongs to no one step is on the last."""

    title: str
    where: str  # such as "cases.xlsx, sheet Login, row 4"
    steps: list[Step]
    id: str = ""
    module: str = ""
    preconditions: list[str] = field(default_factory=list)
    # Cells of API columns, by role: method, url, headers, query, body, status, extract.
    api: dict[str, str] = field(default_factory=dict)
    disabled: bool = False  # by a run/skip column
    data: str = ""  # test data, as typed; `manual.data.with_data` gives it to the step that takes it
    # What may be a step or a check and was not read, each with its remedy. Such a case cannot pass.
    unread: list[str] = field(default_factory=list)
    proposed: bool = False  # whether a model chose which lines are its title, steps and results
    drafted: bool = False  # whether a model wrote its words, which are then nobody's consent
    priority: str = ""
    requirement: str = ""  # its id
    kept: bool = False  # its test is in the file already; it is also `disabled`, so that it is not read again


@dataclass
class Cases:
    name: str
    cases: list[Case]
    warnings: list[str] = field(default_factory=list)
    path: Path | None = None  # of its file
    named_columns: dict[str, str] = field(default_factory=dict)  # the roles that a model chose, by header
