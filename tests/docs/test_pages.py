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
from tests.docs.pages import CHINESE_README, LINK, PAGES, README, REFERENCE, ROOT, blocks, prose
from tests.doubles import scripted

CODE = "def test_sum():\n    assert 1 + 1 == 2\n"


def examples(language, pages=PAGES):
    return [pytest.param(text, id=page.stem) for page in pages for _, text in blocks(page, language)]


@pytest.mark.parametrize("block", examples("python", REFERENCE))
@pytest.mark.slow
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


@pytest.mark.parametrize("block", examples("sh"))
def test_commands_parse(block):
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line.partition(" > ")[0], comments=True)
        if words[:1] == ["casewright"]:
            assert build_parser().parse_args(words[1:]).command == words[1]
        if words[:3] == ["api", "/v1/jobs", "--json"]:
            assert JobRequest.model_validate_json(words[3]).kind


@pytest.mark.parametrize("block", examples("toml"))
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
    for path, anchor, _ in LINK.findall(prose(page)):
        target = page.parent / (path or page.name)
        assert target.is_file(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target))
            assert anchor in [re.sub(r"[^\w-]", "", it.lower().replace(" ", "-")) for it in headings]


def test_the_readme_leads_to_every_page():
    linked = {ROOT / path for path, _, _ in LINK.findall(prose(README))}
    assert set(PAGES) - linked == {README}


def facts(readme):
    """What a translation must keep. Each README's first link leads to the other."""
    text = prose(readme)
    return {
        "commands": [re.sub(r" +#.*", "", code) for _, code in blocks(readme)],
        "links": LINK.findall(text)[1:],
        "code in the text": sorted(re.findall(r"`[^`]+`", text)),
        "numbers by section": [
            sorted(re.findall(r"\d+(?:[.,]\d+)*", section)) for section in text.split("\n## ")
        ],
    }


def test_both_readmes_have_the_same_commands_numbers_and_links():
    assert facts(CHINESE_README) == facts(README)
