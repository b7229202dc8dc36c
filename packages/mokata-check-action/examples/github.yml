name: mokata

# Never pull_request_target: a replay runs the pull request's code, and that event would hand it
# the repository's secrets and a token that can write.
on:
  pull_request:
  merge_group:

permissions: {}

# One run at a time, so that a slow run cannot overwrite the comment of a newer commit.
concurrency:
  group: mokata-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    outputs:
      verdict: ${{ steps.mokata.outputs.verdict }}
      # A re-run must not download the report of an earlier attempt.
      attempt: ${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      # Install what your tests need, in any version. The Action installs its own Python.
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: pip install -e . pytest
      - id: mokata
        uses: OWNER/mokata/packages/mokata-check-action@COMMIT
        with:
          replay: true
      # Without a verdict the Action did not run, and a file of that name is the branch's own.
      - if: ${{ !cancelled() && steps.mokata.outputs.verdict }}
        uses: actions/upload-artifact@v7
        with:
          name: mokata-check-${{ github.run_attempt }}
          path: mokata-check-comment.md

  # Optional. This job may write, so it checks nothing out and runs none of the branch's code.
  # Forks and Dependabot get no token that can comment; their report is in the job's summary.
  # It also runs after a failure or a timeout, so that an earlier PASS is always replaced.
  comment:
    needs: check
    if: >-
      ${{ always() && github.actor != 'dependabot[bot]'
      && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - if: ${{ needs.check.outputs.verdict }}
        uses: actions/download-artifact@v8
        with:
          name: mokata-check-${{ needs.check.outputs.attempt }}
      - if: ${{ always() }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMENT_FILTER: >-
            .[] | select(.user.login == "github-actions[bot]")
            | select(.body | startswith("<!-- mokata-check -->")) | .id
        run: |
          if [[ ! -s mokata-check-comment.md ]]; then
            printf '%s\n' '<!-- mokata-check -->' '## mokata: COULD NOT CHECK' '' \
              "**The check job produced no report. The job's log has the cause.**" >mokata-check-comment.md
          fi
          comments=repos/$GH_REPO/issues/$NUMBER/comments
          last=$(gh api --paginate "$comments" --jq "$COMMENT_FILTER" | tail -n 1)
          if [[ -n $last ]]; then
            gh api --silent -X PATCH "repos/$GH_REPO/issues/comments/$last" -F body=@mokata-check-comment.md
          else
            gh api --silent "$comments" -F body=@mokata-check-comment.md
          fi
