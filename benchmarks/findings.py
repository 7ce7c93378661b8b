"""How many of twenty planted bugs are reported, and how many sound functions are blamed.

python -m benchmarks.findings none|embedded
"""

import shutil
import sys
import tempfile
from pathlib import Path

import casewright as cw

PLANTED = {
    "tuned_on": "title_case mean square_root find_user collatz_steps percent set_volume shipping_zone half Stack",
    "held_out": "chunks parse_port discount last_word grade greet tags digit_sum colour_code Account",
}


def main(model):
    for module, names in PLANTED.items():
        folder = tempfile.mkdtemp()
        file = shutil.copy(Path(__file__).with_name("planted") / f"{module}.py", folder)
        report = cw.generate(file, workspace=folder, model=model, python=sys.executable)
        blamed, planted = (
            {finding.where.split()[0].split(".")[1] for finding in report.findings},
            set(names.split()),
        )
        print(
            f"{module}: {len(blamed & planted)} of {len(planted)} reported, {report.usage.model_calls} calls"
        )
        print(f"  missed: {sorted(planted - blamed)}; false: {sorted(blamed - planted)}; {folder}")


if __name__ == "__main__":
    main(sys.argv[1])
