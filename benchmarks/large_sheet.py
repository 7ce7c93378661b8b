"""Time and peak memory for reading 10,000 manual cases. Run: python benchmarks/large_sheet.py"""

import csv
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = int(os.environ.get("ROWS", 10_000))
MAX_SECONDS = 10
MAX_MEGABYTES = 1024


def write(folder: Path) -> list[Path]:
    from openpyxl import Workbook

    rows = [["用例编号", "测试模块", "测试标题", "前置条件", "测试步骤", "预期结果", "优先级"]]
    for n in range(ROWS):
        steps = f'1. POST /items\n{{\n  "name": "item {n}"\n}}\n2. GET /items/{n}\n3. DELETE /items/{n}'
        expected = f"1. 返回 201\n2. name 为 item {n}\n3. 返回 204"
        rows.append([f"TC-{n}", f"模块 {n // 100}", f"创建并删除商品 {n}", "已登录", steps, expected, "高"])
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(folder / "cases.xlsx")
    with (folder / "cases.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return [folder / "cases.xlsx", folder / "cases.csv"]


def measure(path: Path) -> bool:
    start = time.perf_counter()
    from casewright.sources.manual import read_cases

    count = len(read_cases(path).cases)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1 << 20 if sys.platform == "darwin" else 1 << 10
    )
    print(f"{path.name}: {count:,} cases in {seconds:.1f} s, peak {peak:.0f} MB")
    return count == ROWS and seconds < MAX_SECONDS and peak < MAX_MEGABYTES


if __name__ == "__main__":
    if len(sys.argv) > 1:
        sys.exit(not measure(Path(sys.argv[1])))
    with tempfile.TemporaryDirectory() as folder:
        # Each file is read in a new process, so that imports are counted.
        sys.exit(max(subprocess.call([sys.executable, __file__, path]) for path in write(Path(folder))))
