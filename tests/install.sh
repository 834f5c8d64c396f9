#!/usr/bin/env bash
# Installs the last commit in clean environments, from a wheel and from a git URL, and runs a quick
# study with each, in a folder that has its own sim/ and flows/.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$root" source
"${PYTHON:-python3}" -m pip wheel --quiet --no-deps ./source

for origin in "$scratch"/playtell-*.whl "git+file://$root"; do
  "${PYTHON:-python3}" -m venv --clear venv
  venv/bin/pip install --quiet --disable-pip-version-check --no-compile "$origin"
  rm -rf project && mkdir -p project/sim project/flows
  echo "raise ImportError('not playtell')" | tee project/{sim,flows}/__init__.py >/dev/null
  (cd project && ../venv/bin/playtell study --preset quick 2>log || { cat log; exit 1; })
  test -s project/playtell-data/report.html
  echo "ok: $origin"
done
