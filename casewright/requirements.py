"""The public functions that start from a requirements document."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from casewright import jobs
from casewright.chains.requirements.chain import check_destination, draft_sheet
from casewright.code import Code
from casewright.errors import InputError
from casewright.models.model import Model, ModelLike
from casewright.options import GenerateArguments, GenerateOptions, PathLike
from casewright.profiles import with_profile
from casewright.redaction import collect, collecting, hidden
from casewright.results import Report, StopReason
from casewright.sources.requirements.document import Document, is_document

_UNUSED_ADDRESS = "http://localhost"  # drafting sends nothing, but paths are read against a base URL


def cases(
    source: Any,
    out: PathLike = "cases.xlsx",
    *,
    model: ModelLike = None,
    **options: Unpack[GenerateArguments],
) -> Report:
    """Draft manual cases into an .xlsx, .csv or .md file. `source` is a document, or a list of it and a spec."""
    sources = source if isinstance(source, list | tuple) else [source]
    chosen = with_profile(GenerateOptions.of(options), Path())
    chosen = chosen.model_copy(update={"base_url": chosen.base_url or _UNUSED_ADDRESS})
    path = Path(out).expanduser()
    if any(is_document(it) and Path(str(it)).resolve() == path.resolve() for it in sources):
        raise InputError(f"{path} is the document itself.", "Give the cases another name with --out.")
    check_destination(path, overwrite=chosen.overwrite)
    with collecting():
        collect([sources, options], workspace=Path())
        documents, references = jobs.read_requirements(sources, chosen)
        if len(documents) > 1:
            raise InputError("One sheet is for one document.", "Draft the cases of each on their own.")
        sheet = draft_sheet(documents[0], references, Model.of(model), chosen)
        sheet.save(path, overwrite=chosen.overwrite)
        written = Report(
            stop_reason=StopReason.WRITE_ONLY, files=[str(path.resolve())], cases=sheet.readings()
        )
        return hidden(Report.merge([written, sheet.report]))


def create_case_chain(
    *references: Any, model: ModelLike = None, **options: Unpack[GenerateArguments]
) -> Runnable[Any, Code]:
    """A Runnable from requirements to test code. `references` are a spec or a capture of the API.

    Its input is a document's path, its text or a message, alone or under the key "requirements".
    """
    options["kind"] = "requirements"
    GenerateOptions.of(options)

    def requirements_to_code(given: Any, config: RunnableConfig) -> Code:
        return jobs.load_case(_document(given), *references, model=model, **options).invoke({}, config)

    return RunnableLambda(requirements_to_code)


def _document(given: Any) -> Document | PathLike:
    if isinstance(given, Mapping):
        given = given.get("requirements")
    if isinstance(given, BaseMessage):
        given = given.text
    if isinstance(given, os.PathLike) or (
        isinstance(given, str) and "\n" not in given and is_document(given)
    ):
        return given
    if not isinstance(given, str):
        raise InputError(
            "There are no requirements.", 'Give a path or a text, as in {"requirements": "prd.md"}.'
        )
    return Document("requirements.md", given)
