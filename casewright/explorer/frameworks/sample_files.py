"""Files for a command to work on, in the format and with the keys that its code reads."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from functools import cache

from . import field_values, project
from .entry_points import EntryPoint

FOLDER = "docs"
_CONTENTS = {
    "txt": "first line\nsecond line\n",
    "json": '[{"id": 1, "name": "apple"}, {"id": 2, "name": "pear"}]',
    "csv": "id,name\n1,apple\n2,pear\n",
    "toml": '[pear]\nsize = 2\ncolor = "green"\n\n[apple]\nsize = 1\n',
    "yaml": "name: apple\n",
    "ini": "[main]\nname = apple\n",
    "env": "hello=world\napple=pie\n",
    "md": "# Title\n\nSome text\n",
    "xml": "<items><item>apple</item></items>",
    "html": '<h1>Title</h1><p>Some <a href="/apple">text</a></p>',
    "py": "import os\n\n\ndef hello(name):\n    return name\n",
}
_READERS = {
    "json": r"json\.load",
    "csv": r"csv\.(Dict)?[rR]eader|read_csv",
    "toml": r"toml\w*\.(load|parse)|\.toml\b",
    "yaml": r"yaml\.\w*load",
    "ini": "ConfigParser",
    "env": r"dotenv|\.env\b",
    "xml": "ElementTree|etree",
    "html": "BeautifulSoup|HTMLParser",
    "py": r"ast\.parse|tokenize\.",
}
_FILE_NAME = re.compile(r"\.[a-z]\w{4,}|\.env|[\w-]+\.(txt|json|csv|toml|ya?ml|ini|cfg|md)")
_KEY = re.compile(r"(?:\w\[|\.get\(|default=)'([A-Za-z_]\w*)'")
_MOST_KEYS = 6


@cache
def _code(entry_point: EntryPoint) -> str:
    return "\n".join(map(ast.unparse, project.trees_of(entry_point.reach)))


def names_for(entry_point: EntryPoint) -> list[str]:
    formats = [it for it, pattern in _READERS.items() if re.search(pattern, _code(entry_point))]
    return [*(f"data.{it}" for it in formats), "notes.txt"]


def _records(entry_point: EntryPoint) -> list[dict[str, object]]:
    keys = list(dict.fromkeys(_KEY.findall(_code(entry_point))))[:_MOST_KEYS]
    return [{key: (field_values.plain(key) * 2)[row] for key in keys} for row in range(2)] if keys else []


def content(entry_point: EntryPoint, name: str) -> str:
    kind, records = name.rpartition(".")[2], _records(entry_point)
    if records and kind == "json":
        return json.dumps(records)
    if records and kind == "csv":
        return "".join(
            ",".join(map(str, row)) + "\n" for row in (records[0], *(it.values() for it in records))
        )
    return _CONTENTS.get(kind, "")


def other_contents(entry_point: EntryPoint, name: str) -> list[str | bytes]:
    found: list[str | bytes] = ["", b"\xff\xfe"]
    if name.endswith(".json"):
        return [json.dumps((_records(entry_point) or [{"name": "apple"}])[0]), "[]", "{}", *found]
    if name.endswith(".csv"):
        return [_CONTENTS["csv"], *found]
    texts = (it for it in entry_point.constants if isinstance(it, str) and 0 < len(it) < 12)
    marks = [it for it in texts if not it.strip().isalnum() and not it.startswith("-")]
    return [*found, *(f"{it}\n" for it in marks[:8])]


def companions(entry_point: EntryPoint, written: list[str]) -> Iterator[tuple[str, str]]:
    """Further files, each with its content: those that the code names, and what else a folder may hold."""
    named = (it for it in entry_point.constants if isinstance(it, str) and _FILE_NAME.fullmatch(it))
    found = [(name, text) for name in named for text in (content(entry_point, name) or "*.txt\n", "{}")]
    if f"{FOLDER}/notes.txt" in written:
        inner = [*found, (".hidden", "hidden\n"), ("old/script.py", _CONTENTS["py"])]
        found = [*((f"{FOLDER}/{name}", text) for name, text in inner), *found]
    return (it for it in found if it[0] not in written)
