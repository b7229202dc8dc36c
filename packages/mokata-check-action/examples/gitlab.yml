mokata:
  # Any version of Python. If it is not 3.15, uv downloads that for mokata.
  image: python:3.15
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # This repository's URL and a commit. The `mokata` of the public index is another program.
    MOKATA_SOURCE: git+URL@COMMIT
  before_script:
    # If a later command fails, a file that the branch committed must not become the report.
    - rm -f mokata-check-comment.md
    # Install what your tests need.
    - pip install -e . pytest
  script:
    - tools=$(mktemp -d)
    - python3 -I -m venv "$tools"
    - '"$tools/bin/pip" install --quiet uv'
    - >-
      UV_TOOL_DIR="$tools/environments" UV_TOOL_BIN_DIR="$tools/bin"
      "$tools/bin/uv" tool install --quiet --no-config --python 3.15 "$MOKATA_SOURCE"
    # In a merged results pipeline, HEAD already holds the target branch's newer commits.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - '"$tools/bin/mokata" ci-check --base "$base" --replay --comment-file mokata-check-comment.md'
  artifacts:
    when: always
    expose_as: mokata check
    paths: [mokata-check-comment.md]
