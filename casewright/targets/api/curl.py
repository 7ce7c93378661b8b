"""A shell line that repeats a request, after the requests whose results it needs."""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from casewright.sources.kinds import Upload
from casewright.targets.api.call import Call
from casewright.targets.api.server import Server
from casewright.targets.api.values import Expr, KeyPath, dig, rebuilt

# Marks, through JSON encoding and quoting, a place for the shell to fill. All else is quoted.
_HOLE = re.compile("\ue000(\\d+)\ue001")


@dataclass
class Curl:
    server: Server
    producers: Mapping[str, Call]  # the calls whose replies other calls read
    constants: Mapping[str, Any] = field(default_factory=dict)
    envelopes: Mapping[str, KeyPath] = field(default_factory=dict)  # where in a reply its value sits
    seeds: Mapping[str, Any] = field(default_factory=dict)  # the values that producers send, and do not read
    _sown: dict[str, Any] = field(default_factory=dict)
    _holes: list[str] = field(default_factory=list)
    _assignments: dict[str, str] = field(default_factory=dict)

    def line(self, *calls: Call) -> str:
        self._assignments.clear()
        self._sown.clear()
        commands = [self._command(call, "-i") for call in calls]
        return "; ".join([*self._assignments.values(), *commands])

    def _command(self, call: Call, flag: str) -> str:
        url = self._filled(call.address)
        if call.params:
            url += ("&" if "?" in url else "?") + self._pairs(call.params)
        parts = [
            "curl",
            flag,
            "-X",
            call.method,
            self._hole("$BASE_URL") + url if url.startswith("/") else url,
        ]
        headers = {"Content-Type": "application/json"} if call.encoding == "json" else {}
        headers |= self.server.headers
        withheld = {} if url.startswith("/") or self.server.is_base_host(url) else self.server.no_credentials
        for name, value in self._filled(headers | withheld | call.headers).items():
            parts += ["-H", f"{name}: {value}"] if value is not None else []
        parts += ["-b", self._pairs(call.cookies).replace("&", "; ")] if call.cookies else []
        parts += ["-u", ":".join(map(str, self._filled(call.basic_auth)))] if call.basic_auth else []
        if call.encoding == "multipart":
            for name, value in self._filled(call.parts):
                parts += _form_part(name, value)
        elif call.encoding == "json":
            parts += ["--data-raw", json.dumps(self._filled(call.body), ensure_ascii=False)]
        elif isinstance(call.body, bytes):
            octal = "".join(f"\\{byte:03o}" for byte in call.body[:200])
            parts += ["--data-raw", self._hole(f"$(printf '{octal}')")]
        elif call.encoding:
            parts += [
                "--data-raw",
                self._pairs(call.form) if call.encoding == "form" else str(self._filled(call.body)),
            ]
        return " ".join(map(self._word, parts))

    def _filled(self, value: Any) -> Any:
        return rebuilt(value, lambda _, leaf: self._leaf(leaf))

    def _leaf(self, leaf: Any) -> Any:
        if not isinstance(leaf, Expr):
            return _HOLE.sub("", leaf) if isinstance(leaf, str) else leaf
        if leaf.parts:
            return "".join(map(str, self._filled(leaf.parts)))
        if leaf.source.startswith("os.environ"):
            return self._hole(leaf.label)
        if not leaf.uses:
            return leaf.evaluate({})
        name = leaf.uses[0]
        if name in self.constants:
            return self._hole(self._assign(name, lambda: self._word(str(self._filled(self.constants[name])))))
        if name in self.seeds:
            if name not in self._sown:
                self._sown[name] = self._filled(self.seeds[name])
                self._reply(name)
            return dig(self._sown[name], leaf.path)
        if name not in self.producers or not leaf.path or re.match(r"\w+\.(headers|cookies)", leaf.source):
            return leaf.label
        selector = shlex.quote(f"getpath({json.dumps([*self.envelopes.get(name, ()), *leaf.path])})")
        return self._hole(f'$(printf %s "{self._reply(name)}" | jq -r {selector})')

    def _reply(self, name: str) -> str:
        return self._assign(name, lambda: f"$({self._command(self.producers[name], '-s')})")

    def _hole(self, expansion: str) -> str:
        self._holes.append(expansion)
        return f"\ue000{len(self._holes) - 1}\ue001"

    def _assign(self, name: str, value: Callable[[], str]) -> str:
        variable = name if name.isascii() else f"v{name.encode().hex()}"
        if variable not in self._assignments:
            self._assignments[variable] = f"{variable}={value()}"
        return f"${variable}"

    def _word(self, text: str) -> str:
        pieces = enumerate(_HOLE.split(text))
        return (
            "".join(f'"{self._holes[int(p)]}"' if at % 2 else shlex.quote(p) for at, p in pieces if p) or "''"
        )

    def _pairs(self, fields: Any) -> str:
        query = urlencode(self._filled(fields), doseq=True)
        return re.sub(r"%EE%80%80(\d+)%EE%80%81", "\ue000\\1\ue001", query)


def _form_part(name: str, value: Any) -> list[str]:
    if isinstance(value, Upload):
        return ["-F", f"{name}=@/dev/null"]
    if isinstance(value, tuple):
        _, content, media_type = value
        escaped = str(content).replace("\\", "\\\\").replace('"', '\\"')
        return ["-F", f'{name}="{escaped}";type={media_type}']
    return ["--form-string", f"{name}={value}"]
