#!/usr/bin/env bash
# Usage: run-python.sh INTERPRETER [ARGUMENT...]
#
# The Linux builds of actions/setup-python find libpython by themselves only under
# /opt/hostedtoolcache. Elsewhere (containers, self-hosted runners) they need LD_LIBRARY_PATH.
# The entry is appended, so the job's own libraries keep their precedence in a replay.
set -euo pipefail

if ! "$1" -I -S -c '' 2>/dev/null; then
  library_directory=$(dirname "$(dirname "$(realpath "$1")")")/lib
  export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$library_directory
fi
exec "$@"
