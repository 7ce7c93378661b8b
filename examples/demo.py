"""The whole job from Python: generate tests for a module, write them, run them, print the report.

Run it with `python examples/demo.py`. LLM_MODEL chooses the model; the default is the embedded one.
"""

import sys
import tempfile
from pathlib import Path

import casewright as cw

MODULE = '''
def leap_year(year: int) -> bool:
    """Every fourth year, but of the centuries only every fourth."""
    if year % 100 == 0:
        return year % 400 == 0
    return year % 4 == 0
'''

with tempfile.TemporaryDirectory() as folder:
    source = Path(folder, "years.py")
    source.write_text(MODULE, encoding="utf-8")

    report = cw.generate(source, out="tests", workspace=folder)

    for file in report.files:
        print(Path(file).read_text(encoding="utf-8"))
    print(report)

sys.exit(report.exit_code)
