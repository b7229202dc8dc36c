#!/usr/bin/env bash
# Writes the report and the outputs when the check step wrote none: the install failed, an input
# was invalid, or the process crashed. Otherwise a report from an earlier run, or one that the
# branch committed, would be published. It uses no Python, which may be what failed.
set -euo pipefail

read -r comment_file <<<"${INPUT_COMMENT_FILE:-}"
comment_file=${comment_file:-mokata-check-comment.md}
report="<!-- mokata-check -->
## mokata: COULD NOT CHECK

**The Action failed before it produced a verdict. The job's log has the cause.**"

printf '%s\n' verdict=error blocked=false "comment-file=$comment_file" >>"$GITHUB_OUTPUT"
echo "$report" >>"$GITHUB_STEP_SUMMARY"
mkdir -p -- "$(dirname -- "$comment_file")"
rm -f -- "$comment_file" # It may be a symbolic link from the branch.
echo "$report" >"$comment_file"
exit 2
