#!/usr/bin/env bash
# Installs mokata from this checkout into a private virtual environment. PATH is unchanged, so that
# a replay finds the project's own Python and tools.
set -euo pipefail
package=$(dirname "$0")
environment=$RUNNER_TEMP/mokata

run_python() { bash "$package/run-python.sh" "$@"; }

# SETUP_PYTHON_PATH is empty on a system for which actions/setup-python has no build.
version_check='import sys, ensurepip; sys.exit(sys.version_info < (3, 15))'
python=""
for name in "${SETUP_PYTHON_PATH:-}" python3.15 python3 python; do
  if candidate=$(command -v "$name") && run_python "$candidate" -I -c "$version_check" 2>/dev/null; then
    python=$candidate
    break
  fi
done
if [[ -z $python ]]; then
  echo "::error::mokata needs Python 3.15, and actions/setup-python could not install it." \
    "Put python3.15 on PATH before this step."
  exit 2
fi

run_python "$python" -I -m venv "$environment"
scripts_directory=$environment/bin
[[ -d $scripts_directory ]] || scripts_directory=$environment/Scripts

set -f # INPUT_INSTALL is split into words, without pathname expansion.
# shellcheck disable=SC2086
run_python "$scripts_directory/python" -I -m pip install --quiet --disable-pip-version-check \
  --constraint "$package/../../constraints.txt" "$package" ${INPUT_INSTALL:-}
