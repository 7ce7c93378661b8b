"""Time and memory to read a 100 MB HAR: python -m benchmarks.large_capture"""

import base64
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SIZE = 100_000_000
# In a process of its own, so that the peak is the reader's.
MEASURE = """
import resource, sys, time
started = time.monotonic()
from casewright.sources.read import read_source
traffic = read_source(sys.argv[1])
seconds = time.monotonic() - started
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(f"{len(traffic.exchanges):,} entries, {seconds:.1f} s ({time.process_time():.1f} s of CPU), {peak:.0f} MB")
"""


def entry(number, word):
    """Three API calls to each image."""
    headers = [{"name": f"x-header-{n}", "value": f"value {n} of request {number}"} for n in range(12)]
    request = {"method": "GET", "url": f"https://shop.test/images/{number}.png", "headers": headers}
    if number % 4:
        rows = [{"id": n, "name": f"{word} {n}", "price": n * 1.5} for n in range(40)]
        content = {"mimeType": "application/json", "text": json.dumps(rows, ensure_ascii=False)}
        request |= {"method": "POST", "url": f"https://shop.test/api/search?page={number}"}
        request["postData"] = {"mimeType": "application/json", "text": json.dumps({"query": word})}
    else:
        image = base64.b64encode(random.Random(number).randbytes(9_000)).decode()
        content = {"mimeType": "image/png", "encoding": "base64", "text": image}
    response = {"status": 200, "headers": headers, "content": content}
    return {"startedDateTime": f"2024-01-01T00:00:00.{number:06}Z", "request": request, "response": response}


def write_capture(path, word):
    with path.open("wb") as file:
        file.write(b'{"log": {"version": "1.2", "entries": [')
        number = 0
        while file.tell() < SIZE:
            file.write(b"," * bool(number) + json.dumps(entry(number, word), ensure_ascii=False).encode())
            number += 1
        file.write(b"]}}")


if __name__ == "__main__":
    # One emoji makes Python hold the whole text at four bytes a character.
    for label, word in (("ASCII", "teapot"), ("Chinese and emoji", "茶壶 🫖")):
        with tempfile.TemporaryDirectory() as folder:
            write_capture(path := Path(folder, "large.har"), word)
            print(f"{label}: ", end="", flush=True)
            subprocess.run([sys.executable, "-c", MEASURE, path], check=True)
