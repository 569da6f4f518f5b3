"""Usage: run.py HUBD-FUZZ SECONDS [TARGET...]   Seeds each target and fuzzes it, two at a time. Findings land in .build/fuzz."""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import seeds

WORK = Path(".build/fuzz")
TARGETS = ["template", "configuration", "message", "bytes", "homekit", "sample", "esphome", "shelly",
           "web", "api", "commands", "fetched", "files", "yaml", "import"]


def fuzz(program, target, seconds):
    corpus = WORK / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (corpus / f"seed-{number}").write_bytes(seed)
    runs, end = 0, time.monotonic() + seconds
    # In slices, since a hub that is thrown away keeps its memory.
    while (left := int(end - time.monotonic())) > 0:
        done = subprocess.run([program, target, f"-max_total_time={min(left, 120)}", "-timeout=20", "-rss_limit_mb=6000", "-max_len=3000",
                               "-print_final_stats=1", f"-artifact_prefix={corpus}-", corpus], capture_output=True, errors="replace")
        if done.returncode:
            lines = [line[:200] for line in done.stderr.splitlines() if not line.startswith("#")]
            print("\n".join([f"{target}: FOUND SOMETHING", *lines]), flush=True)
            return False
        runs += int(re.findall(r"number_of_executed_units: (\d+)", done.stderr)[0])
    print(f"{target}: {runs} inputs in {seconds} s, and nothing found", flush=True)
    return True


with ThreadPoolExecutor(2) as pool:
    outcomes = list(pool.map(lambda target: fuzz(sys.argv[1], target, int(sys.argv[2])), sys.argv[3:] or TARGETS))
sys.exit(not all(outcomes))
