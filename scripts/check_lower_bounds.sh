#!/usr/bin/env bash
# Runs quick tests on exactly the oldest releases that pyproject.toml allows. Run it after changing a bound.
# The neural and ray extras are left out for their size.
set -euo pipefail
cd "$(dirname "$0")/.."
environment=$PWD/build/lower-bounds
python=$environment/bin/python
export NUMBA_CACHE_DIR=$environment/numba

python3 -m venv "$environment"
grep -oE '"[][A-Za-z0-9_-]+>=[0-9.]+' pyproject.toml | sed -E 's/"|\[.*\]//g; s/>=/==/' >"$environment/oldest.txt"
install() { "$python" -m pip install --quiet --no-compile --only-binary :all: "$@"; }
status=0

install --constraint "$environment/oldest.txt" --editable . hypothesis psutil pytest python-docx reportlab
"$python" -m pytest -q tests/formats tests/core/test_{text,patterns,project,model}.py \
  tests/redaction/test_{command,spellings}.py tests/batch/test_jobs.py \
  --ignore tests/formats/test_pdf.py -k "not spacy and not docbin and not photo" || status=1

# The extras may need newer releases of what the base install depends on.
sed -i -E '/^(numpy|pydantic|typer|rich|regex|filelock)==/d' "$environment/oldest.txt"
install --constraint "$environment/oldest.txt" --editable '.[ocr,plot,polish,presidio,web]'
"$python" -m pytest -q tests/stored tests/titles/test_base_forms.py tests/formats/test_pdf.py \
  tests/web/test_{integrations,project_edits,serve}.py || status=1
exit $status
