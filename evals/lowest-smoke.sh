#!/usr/bin/env bash
# Installs the lowest version of each library that pyproject.toml allows, and runs the smoke scripts and the
# demo on those. torch is left out, since its older builds need gigabytes of CUDA libraries.
#
#   evals/lowest-smoke.sh [PYTHON_3_11]
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH PYTHONDONTWRITEBYTECODE

"${1:-python3}" -m venv lowest
export PATH="$work/lowest/bin:$PATH"
python -m pip install --quiet uv
# With wheels only, a bound that has none for this Python moves up to the first release that does.
uv pip install --quiet --python lowest/bin/python --resolution lowest-direct --only-binary :all: \
  --requirements "$repo/pyproject.toml" --extra dask --extra tokenizers --extra remote
uv pip install --quiet --python lowest/bin/python --no-deps "$repo"

python - <<'PY'
import importlib.metadata as metadata
from packaging.requirements import Requirement
from packaging.version import Version

untested = []
for line in metadata.requires("mixkit"):
    wanted = Requirement(line)
    extras = ("dask", "tokenizers", "remote")
    if not wanted.marker or any(wanted.marker.evaluate({"extra": extra}) for extra in extras):
        [bound] = [Version(each.version) for each in wanted.specifier if each.operator == ">="]
        found = Version(metadata.version(wanted.name))
        print(wanted.name, found)
        if found.release[:2] != (*bound.release, 0)[:2]:
            untested.append(f"{wanted.name}>={bound} installs {found}")
assert not untested, f"These bounds cannot be installed together, so raise them: {untested}"
PY

everything_else() {
  mixkit demo
  grep -q 'gate passed' mixkit-demo/mixkit-report.html
  cd mixkit-demo
  python - <<'PY'
import json, pathlib
import pyarrow as pa, pyarrow.parquet as pq

vocabulary = {"?": 0, "<|endoftext|>": 1}
model = {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"}
saved = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": model}
pathlib.Path("tokenizer.json").write_text(json.dumps(saved))
rows = (f"{n},{n / 10},{1 - n / 10},{2 + (n - 6) ** 2 / 50}" for n in range(1, 9))
pathlib.Path("runs.csv").write_text("\n".join(["run,web,code,val_loss", *rows]))
pq.write_table(pa.table({"text": [f"{n} squared is {n * n}." for n in range(40_000)]}), "squares.parquet")
PY
  mixkit fit runs.csv --next 1
  mixkit build-arm --corpus squares=squares.parquet --corpus cpp=corpus/cpp --price uniform --format parquet \
    --out tables
  mixkit export tables --to megatron --tokenizer tokenizer.json
  python - <<'PY'
import distributed, mixkit

on_loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
with distributed.LocalCluster(n_workers=1, processes=False, **on_loopback) as cluster:
    with mixkit.Runtime("cold", cluster=cluster.scheduler_address) as runtime:
        assert mixkit.verify_mixture("tables", runtime=runtime).ok
PY
  no_proxy=127.0.0.1 python - <<'PY'
import http.server, threading, mixkit

with http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    project = mixkit.Project(domains={"squares": f"http://127.0.0.1:{server.server_port}/squares.parquet"})
    assert mixkit.build_arm(project, mixkit.Arm(size="100kB"), "fetched").gate.ok
PY
}

"$repo/evals/gate-smoke.sh" >gate.log 2>&1 || { cat gate.log; exit 1; }  # compiles what the others share
"$repo/evals/automix-smoke.sh" >automix.log 2>&1 &
automix=$!
everything_else >else.log 2>&1 &
others=$!
status=0
wait $automix || { cat automix.log; status=1; }
wait $others || { cat else.log; status=1; }
[ $status != 0 ] || echo "lowest smoke test passed"
exit $status
