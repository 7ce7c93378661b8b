"""Two hundred jobs through a killed worker and a restart of Redis, and the gain from a second worker.

python -m benchmarks.service losses|scaling
"""

import re
import sys
import tempfile
import time
from collections import Counter

from tests.service.cluster import Cluster, until


def submit(cluster, count):
    return [cluster.submit("run", code=f"def test_{n}():\n    assert {n} % 7\n") for n in range(count)]


def ended(cluster):
    return sum(map(float, re.findall(r"(?m)^casewright_jobs_total\S+ (\S+)", cluster.get("/metrics").text)))


def losses(cluster):
    first, _ = cluster.start_worker(), cluster.start_worker()
    started, jobs = time.monotonic(), submit(cluster, 200)
    until(lambda: ended(cluster) >= 40, 600)
    time.sleep(0.7)
    cluster.kill(first)
    cluster.start_worker()
    until(lambda: ended(cluster) >= 100, 600)
    cluster.kill(cluster.redis)
    time.sleep(5)
    cluster.start_redis()
    until(lambda: ended(cluster) >= 200, 900)
    reports = [cluster.report(job) for job in jobs]
    right = sum(
        it["outcome"] == ("passed" if n % 7 else "failed") and it["tests"][0]["id"].endswith(f"::test_{n}")
        for n, it in enumerate(reports)
    )
    seconds = time.monotonic() - started
    time.sleep(20)  # for any message that is still to come a second time
    attempts = Counter(cluster.result(job)["attempts"] for job in jobs)
    print(
        f"{right} right results, {ended(cluster):.0f} counted, {seconds:.0f} s; jobs by attempts: {dict(attempts)}"
    )


def scaling(cluster):
    times = []
    for workers in (1, 2):
        cluster.start_worker()
        until(lambda: cluster.get("/health").json()["workers"] == workers)  # noqa: B023
        started = time.monotonic()
        for job in submit(cluster, 20):
            cluster.result(job)
        times.append(time.monotonic() - started)
    print(
        f"20 jobs: {times[0]:.1f} s on one worker, {times[1]:.1f} s on two: {times[0] / times[1]:.2f} times"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Cluster(folder) as running:
        {"losses": losses, "scaling": scaling}[sys.argv[1]](running)
