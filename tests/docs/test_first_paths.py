"""Each first path is followed as a reader would, and prints what its page shows.

A `console` block holds commands after `$ `, each with its output. A `diff` block is an edit to make.
A `python` block is run, and the `text` block after it is its output.
"""

import csv
import re

import pytest

from tests.docs.pages import FIRST_PATHS, ROOT, blocks, prose
from tests.docs.terminal import SAMPLE_PORT, copy_sample, terminal
from tests.servers import free_port

# The search for unit tests is bounded by time, so a slow machine may choose other numbers here.
FROM_THE_SEARCH = re.compile(r"mutants killed|xfailed,|::test_shipping\[|parse_price\(written\)|parametrize")


def first_missing(shown, real):
    """The first shown line that the real output lacks, in that order. `...` stands for any text."""
    remaining = iter(real.splitlines())
    for line in shown.splitlines():
        if line.strip() in ("", "..."):
            continue
        pattern = ".*".join(re.escape(part) for part in line.split("..."))
        if FROM_THE_SEARCH.search(line):
            pattern = re.sub(r"\d+", r"\\d+", pattern)
        if not any(re.fullmatch(pattern, candidate.rstrip()) for candidate in remaining):
            return line
    return None


def edit(folder, diff):
    header, old, new = diff.splitlines()
    path = folder / header.removeprefix("--- ")
    text = path.read_text("utf-8")
    assert text.count(old[1:]) == 1
    path.write_text(text.replace(old[1:], new[1:]), "utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=[pytest.mark.real_server] if page.stem == "tester" else [])
        for page in FIRST_PATHS
    ],
)
def test_the_path_prints_what_its_page_shows(page, tmp_path, monkeypatch, capsys):
    port = free_port()
    for name in ("shop", "library"):
        copy_sample(name, tmp_path / "clone/examples" / name, port)
    names = {}
    with terminal(tmp_path / "clone") as bash:
        for language, text in blocks(page):
            if language == "console":
                for step in re.split(r"(?m)^\$ ", text.replace(SAMPLE_PORT, str(port)))[1:]:
                    command, _, shown = step.partition("\n")
                    code, real = bash.run(command)
                    assert shown or code == 0, real
                    assert first_missing(shown, real) is None, real
            elif language == "diff":
                edit(bash.folder, text)
            elif language == "python":
                monkeypatch.chdir(bash.folder)
                exec(text, names)
            elif language == "text":
                real = capsys.readouterr().out
                assert first_missing(text, real) is None, real


@pytest.mark.parametrize(
    ("real", "missing"),
    [
        ("start\n1 passed in 2 s\nmore\nend", None),
        ("2 passed in 2 s\nend", "1 passed in ..."),
        ("end\n1 passed in 2 s", "end"),
    ],
)
def test_output_that_differs_is_noticed(real, missing):
    assert first_missing("...\n1 passed in ...\nend\n", real) == missing


def test_the_pages_show_the_samples_as_they_are():
    developer, tester, _ = FIRST_PATHS
    library = ROOT / "examples/library"
    assert first_missing(blocks(developer, "py")[0][1], (ROOT / "examples/shop/cart.py").read_text()) is None
    assert blocks(tester, "toml")[0][1] == (library / "pyproject.toml").read_text()
    assert blocks(tester, "markdown")[0][1] == (library / "pages.md").read_text()
    for row in csv.reader((library / "cases.csv").read_text().splitlines()):
        assert f"| {' | '.join(row)} |".replace("  ", " ") in prose(tester)
