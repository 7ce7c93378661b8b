"""An OpenAPI spec as LangChain tools, one for each operation."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from langchain_core.tools import BaseTool, BaseToolkit
from pydantic import Field, PrivateAttr, SkipValidation

from casewright.errors import InputError
from casewright.sources.kinds import Operation, Parameter, Spec
from casewright.sources.openapi.building import outside, prefix_of
from casewright.sources.read import read_sources
from casewright.tools.files import explain_arguments
from casewright.tools.openapi_arguments import argument_names, arguments_model, as_request, unique
from casewright.tools.openapi_client import Client

_NAME_CHARACTERS = 58  # providers allow 64, and a number may be added
_DESCRIPTION_CHARACTERS = 1_000


class OperationTool(BaseTool):
    operation: Annotated[Operation, SkipValidation] = Field(exclude=True, repr=False)
    parameters: Annotated[dict[str, Parameter], SkipValidation] = Field(exclude=True, repr=False)
    spec: Annotated[Spec, SkipValidation] = Field(exclude=True, repr=False)
    prefix: str | None = Field(exclude=True, repr=False)  # None if the operation is not under the base URL
    client: Annotated[Client, SkipValidation] = Field(exclude=True, repr=False)
    handle_validation_error: Any = explain_arguments

    def _run(self, *lone: str, **arguments: Any) -> str:
        if lone:  # LangChain passes a lone string as the first argument
            arguments = dict(zip(self.args, lone, strict=False))
        if self.prefix is None:
            return f"Error: {self.operation} {outside(self.operation)}."
        try:
            path, options = as_request(self.operation, self.parameters, arguments, self.spec.definitions)
        except (ValueError, RecursionError) as error:
            return f"Error: {error}"
        return self.client.send(self.operation, self.prefix + path, options)


class OpenAPIToolkit(BaseToolkit):
    """Tools that send to `base_url` only. `spec` is a Spec, a file or a URL.

    `exclude` is one regular expression or several, searched for in "METHOD /path" and in the operation id.
    PUT, PATCH and DELETE are sent only to what these tools created, unless `allow_changes`.
    """

    _tools: list[BaseTool] = PrivateAttr(default_factory=list)

    def __init__(
        self,
        spec: Spec | str | os.PathLike[str],
        base_url: str,
        headers: Mapping[str, str] | None = None,
        exclude: str | Iterable[str] | None = None,
        allow_changes: bool = False,
        rate: float = 50,
        ca_bundle: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__()
        if not re.fullmatch(r"https?://[^/?#\s]+[^?#\s]*", base_url, re.IGNORECASE):
            raise InputError(
                "base_url is not the URL of a server.", "Give one such as http://localhost:8000."
            )
        if not rate > 0:
            raise InputError(f"The rate is {rate}.", "Give a positive number of requests a second.")
        headers, bundle, patterns = headers or {}, Path(ca_bundle) if ca_bundle else None, _patterns(exclude)
        spec = spec if isinstance(spec, Spec) else _read(spec, base_url, headers, bundle)
        client = Client(base_url, headers, allow_changes, rate, bundle)
        names: set[str] = set()
        for operation in spec.operations:
            if any(p.search(str(operation)) or p.search(operation.operation_id) for p in patterns):
                continue
            names.add(name := unique(_name(operation), names))
            parameters = argument_names(operation, headers)
            tool = OperationTool(
                name=name,
                description=f"{operation}. {operation.summary}".strip()[:_DESCRIPTION_CHARACTERS],
                args_schema=arguments_model(name, operation, parameters, spec.definitions),
                operation=operation,
                parameters=parameters,
                spec=spec,
                prefix=prefix_of(operation, spec, base_url),
                client=client,
            )
            self._tools.append(tool)

    def get_tools(self) -> list[BaseTool]:
        return list(self._tools)


def _read(
    source: str | os.PathLike[str], base_url: str, headers: Mapping[str, str], bundle: Path | None
) -> Spec:
    (spec,) = read_sources([source], headers=headers, ca_bundle=bundle, base_url=base_url)
    if not isinstance(spec, Spec):
        raise InputError(f"{spec.name} is not an OpenAPI spec.", "Give the file or URL of one.")
    return spec


def _patterns(exclude: str | Iterable[str] | None) -> list[re.Pattern[str]]:
    try:
        return [
            re.compile(text) for text in ([exclude] if isinstance(exclude, str) else exclude or ()) if text
        ]
    except re.error as error:
        raise InputError(f"exclude is not a regular expression: {error}.", "Correct it.") from None


def _name(operation: Operation) -> str:
    given, made = (
        re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")
        for text in (operation.operation_id, str(operation).lower())
    )
    return (given if given[:1].isalpha() else made)[:_NAME_CHARACTERS]
