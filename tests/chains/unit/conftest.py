import textwrap
from pathlib import Path

import pytest

import casewright as cw


@pytest.fixture
def generate():
    """Save the source as lib.py, generate its tests, and give the report and their code."""

    def generate(source, target="lib.py", **options):
        Path("lib.py").write_text(textwrap.dedent(source), encoding="utf-8")
        report = cw.generate(target, **{"model": "none", "budget": 4} | options)
        return report, "".join(Path(file).read_text("utf-8") for file in report.files)

    return generate
