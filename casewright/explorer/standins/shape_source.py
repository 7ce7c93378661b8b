"""The plainest source for a value of a given shape."""

from __future__ import annotations

import inspect
import keyword
import re

from .placeholders import BYTES, DICT, LIST, OBJECT, OPENER, TEXT, TUPLE
from .shapes import Shape, plain_text

ROWS = "rows"  # the name of what a reader of CSV has made of a text


class Writer:
    """Writes the placeholders of one case. Statements that must come before a step gather in `set_up`."""

    def __init__(self, taken: set[str], mock: str) -> None:
        self.set_up: list[str] = []
        self._taken, self._mock = taken, mock
        self._variables: dict[Shape, str] = {}

    def claim(self, wish: str) -> str:
        stem = re.sub(r"\W+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", wish)).strip("_").lower()
        stem = stem if stem.isidentifier() else "value"
        names = (stem, f"fake_{stem}", *(f"{stem}_{number}" for number in range(2, 999)))
        name = next(it for it in names if it not in self._taken and not keyword.iskeyword(it))
        self._taken.add(name)
        return name

    def argument(self, shape: Shape) -> str:
        """What the code has changed gets a name, so that the change can be asserted."""
        source = self.expression(shape)
        if not _is_changed(shape) or shape.is_data or source.isidentifier():
            return source
        name = self.claim(shape.name)
        self.set_up.append(f"{name} = {source}")
        return name

    def expression(self, shape: Shape) -> str:
        if shape.source:
            return re.sub(r"__inner_\d+__", lambda it: self.expression(shape.inner[it[0]]), shape.source)
        if shape.kind in (TEXT, BYTES):
            return self._text_source(shape)
        if shape.kind == DICT:
            keys = {key: self._key(shape, key) for key in shape.entries}
            pairs = {keys[key]: self.expression(value) for key, value in shape.entries.items()}
            return "{" + ", ".join(f"{key}: {value}" for key, value in pairs.items()) + "}"
        if shape.kind in (LIST, TUPLE):
            items = [self.expression(item) for item in shape.items or ()]
            if shape.kind == LIST and not shape.is_hashed:
                return f"[{', '.join(items)}]"
            return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
        if shape.kind == OBJECT and not _is_mock(shape):
            fields = (f"{name}={self.expression(it)}" for name, it in shape.attributes.items())
            return f"SimpleNamespace({', '.join(fields)})"
        if shape.kind in (OBJECT, OPENER):
            return self._variable(shape)
        if shape.marker or shape.path.endswith("!"):  # a whole document is rarely a bare string
            return "{}" if shape.is_empty else "{'id': 1}"
        if shape.is_empty:
            return "None"
        return "7" if shape.is_number else repr(plain_text(shape.name))

    def _key(self, shape: Shape, key: object) -> str:
        return self.expression(shape.keys[key]) if key in shape.keys else repr(key)

    def _text_source(self, shape: Shape) -> str:
        if shape.decoded and shape.decoded.name != ROWS:
            return f"json.dumps({self.expression(shape.decoded)}){'.encode()' if shape.kind == BYTES else ''}"
        return repr(_text(shape).encode() if shape.kind == BYTES else _text(shape))

    def _variable(self, shape: Shape) -> str:
        if shape not in self._variables:
            self._variables[shape] = name = self.claim(shape.name)
            # One step, since half of a mock's set-up would leave it answering with other mocks.
            lines = [f"{name} = {self._new_mock(shape)}", *self._configuration(name, shape)]
            self.set_up.append("\n".join(lines))
        return self._variables[shape]

    def _new_mock(self, shape: Shape) -> str:
        if shape.kind == OPENER:
            content = self.expression(shape.decoded) if shape.decoded else "''"
            return f"{self._mock}.mock_open(read_data={content})"
        if shape.spec_source:
            instance = ", instance=True" if shape.is_instance else ""
            return f"{self._mock}.create_autospec({shape.spec_source}{instance})"
        kind = "AsyncMock" if shape.is_async else "MagicMock" if _is_magic(shape) else "Mock"
        names = [*shape.attributes]
        names += [name.replace("enter", "exit") for name in names if name in ("__enter__", "__aenter__")]
        is_limited = names or not (shape.results or shape.spec or shape.name.startswith("fake_"))
        return f"{self._mock}.{kind}({f'spec={names!r}' if is_limited else ''})"

    def _configuration(self, place: str, shape: Shape) -> list[str]:
        lines = []
        for name, member in shape.attributes.items():
            is_given = hasattr(shape.spec, name) if shape.spec else not member.is_async
            is_method = not shape.spec or inspect.isroutine(member.spec) or name.startswith("__")
            lines += self._assignment(f"{place}.{name}", member, is_given and is_method)
        results = shape.results
        if len(set(results)) > 1:
            listed = ", ".join(self.expression(it) if it else "None" for it in results)
            lines.append(f"{place}.side_effect = [{listed}]")
        elif results and (result := results[0]):
            attribute = "side_effect" if result.is_raised else "return_value"
            lines += self._assignment(f"{place}.{attribute}", result, not result.spec_source)
        return lines

    def _assignment(self, place: str, shape: Shape, is_there: bool) -> list[str]:
        """`is_there` says that the parent has a fitting mock in that place by itself."""
        if not _is_mock(shape) or shape in self._variables:
            return [f"{place} = {self.argument(shape)}"]
        made = [] if is_there and not shape.spec_source else [f"{place} = {self._new_mock(shape)}"]
        return made + self._configuration(place, shape)


def _parts(shape: Shape) -> list[Shape]:
    parts = [*shape.attributes.values(), *shape.entries.values(), *(shape.items or ()), *shape.results]
    return [part for part in dict.fromkeys(parts) if part]


def _is_mock(shape: Shape) -> bool:
    if shape.source or shape.kind != OBJECT:
        return False
    is_unused = not (shape.attributes or shape.written)  # such as a callback that was only stored
    return bool(shape.results or shape.spec or is_unused) or any(map(_is_mock, shape.attributes.values()))


def _is_magic(shape: Shape) -> bool:
    return any(name.startswith("__") for name in shape.attributes) or any(map(_is_magic, _parts(shape)))


def _is_changed(shape: Shape) -> bool:
    return shape.is_changed or any(map(_is_changed, _parts(shape)))


def _text(shape: Shape) -> str:
    if shape.source:
        return shape.exact.decode("utf-8", "replace") if isinstance(shape.exact, bytes) else str(shape.exact)
    if shape.decoded and shape.decoded.name == ROWS:
        rows = [row.entries for row in shape.decoded.items or ()]
        columns = list(dict.fromkeys(name for row in rows for name in row))
        cells = [[_text(row[name]) if name in row else "" for name in columns] for row in rows]
        return "".join(",".join(line) + "\n" for line in [columns, *cells])
    if shape.is_empty:
        return ""
    text = plain_text(shape.name) if shape.items is None else shape.separator.join(map(_text, shape.items))
    if shape.middle and shape.items is None and not shape.name:
        text = shape.middle[0]
    if shape.items and shape.start.strip() and shape.start.endswith(shape.separator):
        text = text.partition(shape.separator)[2]  # the start is the first piece
    text = " ".join([text, *(it for it in shape.middle if it not in text)])
    return ("" if text.startswith(shape.start) else shape.start) + text + shape.end
