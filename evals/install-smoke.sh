#!/usr/bin/env bash
# Installs the committed project as users do, and runs the demo outside the checkout:
# from a wheel on the first Python, and from a git URL on the second, each from a read-only folder.
#
#   evals/install-smoke.sh [PYTHON_3_11 [PYTHON_3_13]]
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
cd "$work"

newest=$(ls -d "$(pyenv root 2>/dev/null)"/versions/3.13*/bin/python 2>/dev/null | tail -n 1 || true)
first=${1:-python3}
second=${2:-${newest:-$(command -v python3.13 || echo python3)}}

# Root ignores write bits, unless it gives up that right.
unprivileged=()
[ "$(id -u)" != 0 ] || unprivileged=(setpriv --bounding-set -dac_override)

try() {  # NAME PYTHON REQUIREMENT
  "$2" -m venv "$1"
  "$1/bin/python" -m pip install --quiet --no-compile "$3"
  chmod -R a-w "$1"
  mkdir "$1-run"
  (
    cd "$1-run"
    if "${unprivileged[@]}" touch "../$1/probe" 2>/dev/null; then echo "$1 is still writable" >&2; exit 1; fi
    HOME=$PWD XDG_CACHE_HOME=$PWD/cache PYTHONPYCACHEPREFIX=$PWD/cache \
      "${unprivileged[@]}" "../$1/bin/mixkit" demo >demo.log 2>&1 || { cat demo.log; exit 1; }
    grep -q 'gate passed' mixkit-demo/mixkit-report.html
    cd mixkit-demo
    for wanted in 'torch search --proxy transformer --out other.jsonl' 'dask anchors --cluster tcp://127.0.0.1:1'; do
      read -r extra words <<<"$wanted"
      # shellcheck disable=SC2086
      { HOME=$OLDPWD XDG_CACHE_HOME=$OLDPWD/cache PYTHONPYCACHEPREFIX=$OLDPWD/cache \
        "../../$1/bin/mixkit" $words 2>&1 || true; } | grep -F "pip install '.[$extra]'" >/dev/null
    done
  )
  echo "ok: $1 on $("$1/bin/python" --version)"
}

"$first" -m pip wheel --quiet --no-deps --wheel-dir dist "git+file://$repo"
"$first" - dist/*.whl <<'PY'
import sys, zipfile
names = zipfile.ZipFile(sys.argv[1]).namelist()
tops = {name.split("/")[0] for name in names if ".dist-info/" not in name}
assert tops == {"mixkit"}, tops
assert "mixkit/py.typed" in names
PY

try wheel "$first" dist/*.whl &
wheel=$!
try git "$second" "git+file://$repo" &
git=$!
status=0
wait $wheel || status=1
wait $git || status=1
exit $status
