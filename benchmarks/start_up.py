"""Start-up times, and the demo's time and memory once the model is cached: python -m benchmarks.start_up"""

import json
import resource
import statistics
import subprocess
import sys
import time


def timed(*arguments):
    started = time.monotonic()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    return time.monotonic() - started, done.stdout


if __name__ == "__main__":
    for command in (["-c", "import casewright"], ["-m", "casewright", "--help"]):
        print(f"{' '.join(command)}: {statistics.median(timed(*command)[0] for _ in range(9)):.3f} s")
    for model in ("none", "embedded"):
        seconds, output = timed("-m", "casewright", "demo", "--json", "--model", model)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
        report = json.loads(output)
        print(f"demo, {model}: {seconds:.0f} s, {peak:.1f} GB, {report['counts']}, {report['usage']}")
