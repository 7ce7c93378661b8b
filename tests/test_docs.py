"""The manual's examples work, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from langchain_core.runnables import RunnableLambda

import casewright as cw
from casewright.cli.arguments import build_parser
from casewright.flows import read_flow
from casewright.options import GenerateOptions
from casewright.profiles import with_profile
from casewright.service.schedules import beat_entries
from casewright.service.schemas import JobRequest
from casewright.service.settings import ServiceSettings
from tests.doubles import scripted

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE = "def test_sum():\n    assert 1 + 1 == 2\n"


def blocks(language):
    found = (
        (page, block)
        for page in PAGES
        for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))
    )
    return [pytest.param(block, id=page.stem) for page, block in found]


@pytest.mark.parametrize("block", blocks("python"))
def test_python(block, monkeypatch):
    Path("src/shop").mkdir(parents=True)
    Path("src/shop/cart.py").write_text("def double(n: int) -> int:\n    return n * 2\n")
    Path("openapi.yaml").write_text(
        "openapi: 3.0.0\npaths: {/a: {get: {responses: {200: {description: ok}}}}}"
    )
    monkeypatch.syspath_prepend(ROOT / "casewright/example")
    monkeypatch.setattr("casewright.chains.unit.chain.DEFAULT_BUDGET_SECONDS", 2)
    names = {
        "cw": cw,
        "code": CODE,
        "llm": scripted("ok"),
        "load_case": RunnableLambda(lambda _: CODE),
        "workspace": ".",
    }
    exec(block, names)
    for name, value in list(names.items()):
        if name.startswith("test_") and not hasattr(value, "pytestmark"):
            value()
    report = names.get("result", names).get("report")
    assert report is None or report.outcome == "passed"


@pytest.mark.parametrize("block", blocks("sh"))
def test_commands_parse(block):
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line.partition(" > ")[0], comments=True)
        if words[:1] == ["casewright"]:
            assert build_parser().parse_args(words[1:]).command == words[1]
        if words[:3] == ["api", "/v1/jobs", "--json"]:
            assert JobRequest.model_validate_json(words[3]).kind


@pytest.mark.parametrize("block", blocks("toml"))
def test_toml_is_accepted(block):
    (path := Path("example.toml")).write_text(block)
    if profile := re.search(r"tool\.casewright\.profiles\.(\w+)", block):
        path.rename("pyproject.toml")
        env = dict.fromkeys(re.findall(r"env:(\w+)", block), "open-barley")
        assert with_profile(GenerateOptions(profile=profile[1], env=env), Path()).base_url
        return
    is_flow = "[[steps]]" in block
    assert (
        read_flow(path).steps
        if is_flow
        else beat_entries(path, ServiceSettings(allow_git="https://git.example"))
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / (path or page.name)).read_text("utf-8")
        headings = [
            re.sub(r"[^\w-]", "", it.lower().replace(" ", "-")) for it in re.findall(r"(?m)^#+ (.*)", text)
        ]
        assert not anchor or anchor in headings
