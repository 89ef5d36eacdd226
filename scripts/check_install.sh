#!/usr/bin/env bash
# Runs the demo's commands outside the checkout, with only the base install: from the wheel, then from git.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_STATE_HOME=$scratch/state
cp -r "$checkout/examples" .

python3 -m venv environment
pip() { environment/bin/python -m pip "$@" --quiet --constraint "$checkout/constraints.txt"; }

demo() {
  environment/bin/spanwright train examples/harbour -o model 2>train.log || { cat train.log; return 1; }
  environment/bin/spanwright tag model examples/harbour/new.txt --to text | grep -F '[Elsa Norwick PERSON]'
  environment/bin/spanwright redact zh-judgments examples/judgment.txt -o "$1"
  grep -F '原告：林某' "$1/judgment.txt"
  environment/bin/spanwright redact en-judgments examples/decision.txt -o "$1-en"
  grep -F 'Ms [PERSON_1] lent' "$1-en/decision.txt"
}

pip wheel --no-deps "$checkout"
pip install spanwright-*.whl
demo from-wheel
pip install --force-reinstall --no-deps "spanwright @ git+file://localhost$checkout"
demo from-git
