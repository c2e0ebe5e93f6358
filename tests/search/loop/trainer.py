"""A stand-in for a user's trainer, whose loss is lowest at 60% code, 30% prose and 10% tables.

usage: trainer.py ARM STEPS SEED OUT

`plan.json` in the current folder can give a seed another fate. Each call is listed in `calls`, and what
it was given in `seen-SEED.json`.
"""

import json
import math
import os
import sys
import time
from pathlib import Path

arm, steps, seed, out = sys.argv[1:]
with open("calls", "a") as calls:
    print(seed, os.getpid(), file=calls)
plan = json.loads(Path("plan.json").read_text()) if Path("plan.json").exists() else {}
fate = plan.get(seed, plan.get("all"))

if Path(arm, "train.bin").exists():  # bytes as 16-bit tokens, where each domain has letters of its own
    ids = Path(arm, "train.bin").read_bytes()[::2]
    sizes = {"code": ids.count(b"{"), "prose": ids.count(b"t"), "tables": ids.count(b"7")}
else:
    sizes = {each.name: sum(file.stat().st_size for file in each.iterdir()) for each in Path(arm).iterdir()}
shares = {name: sizes.get(name, 0) / sum(sizes.values()) for name in ("code", "prose", "tables")}
seen = {"gpus": os.environ.get("CUDA_VISIBLE_DEVICES"), "files": sorted(os.listdir(arm)), "shares": shares}
Path(f"seen-{seed}.json").write_text(json.dumps(seen))
results = {
    name: -3 * weight * math.log(shares[name] + 0.001)
    for name, weight in {"code": 0.6, "prose": 0.3, "tables": 0.1}.items()
}
if fate == "crash":
    sys.exit("CUDA error: device-side assert triggered")
if fate == "hang":
    time.sleep(200)
if fate == "meet":
    while len(Path("calls").read_text().splitlines()) < 4:
        time.sleep(0.01)
if fate == "nan":
    results["code"] = math.nan
if isinstance(fate, float):
    results["code"] = fate
if fate == "partial":
    del results["code"]
if fate == "accuracy":
    results = {"accuracy": shares["tables"]}
Path(out).write_text(json.dumps(results))
