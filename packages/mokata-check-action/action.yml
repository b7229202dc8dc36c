name: mokata check
description: Check a pull request against its specs, and prove that its new tests pin the change.

inputs:
  base:
    description: The ref to compare with. By default the base of the pull request or merge group, the commit before a push to the default branch, or else the default branch.
    default: ""
  path:
    description: The project's directory.
    default: "."
  replay:
    description: Run the criteria's tests on the base and the head. Install the project's dependencies first.
    default: "false"
  install:
    description: More arguments for the pip command that installs mokata from this action's checkout.
    default: ""
  comment-file:
    description: Where to write the report as Markdown.
    default: mokata-check-comment.md
  fail-on-block:
    description: With false, the step only reports.
    default: "true"

outputs:
  blocked:
    description: true if something blocks, in report-only mode too.
    value: ${{ steps.check.outputs.blocked || steps.error.outputs.blocked }}
  verdict:
    description: pass, review, block, or error when the check could not be made.
    value: ${{ steps.check.outputs.verdict || steps.error.outputs.verdict }}
  comment-file:
    description: The path of the Markdown report.
    value: ${{ steps.check.outputs.comment-file || steps.error.outputs.comment-file }}

# Inputs reach the shell only through the environment, where they stay text. Python runs with -I,
# so that no file of the pull request is imported in place of a module.
runs:
  using: composite
  steps:
    - name: Install Python for mokata
      id: python
      uses: actions/setup-python@v7
      # install.sh falls back to an interpreter on PATH.
      continue-on-error: true
      with:
        python-version: "3.15"
        # The project's tests keep the job's PATH and interpreter.
        update-environment: false
    - name: Install mokata
      shell: bash
      env:
        SETUP_PYTHON_PATH: ${{ steps.python.outputs.python-path }}
        INPUT_INSTALL: ${{ inputs.install }}
      run: bash "$GITHUB_ACTION_PATH/install.sh"
    - name: Check the branch
      id: check
      shell: bash
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_REPLAY: ${{ inputs.replay }}
        INPUT_COMMENT_FILE: ${{ inputs.comment-file }}
        INPUT_FAIL_ON_BLOCK: ${{ inputs.fail-on-block }}
      run: |
        python=$RUNNER_TEMP/mokata/bin/python
        [[ -e $python ]] || python=$RUNNER_TEMP/mokata/Scripts/python
        exec bash "$GITHUB_ACTION_PATH/run-python.sh" "$python" -I -X utf8 -m mokata_check_action
    - name: Report that the check produced no verdict
      id: error
      if: ${{ always() && !steps.check.outputs.verdict }}
      shell: bash
      env:
        INPUT_COMMENT_FILE: ${{ inputs.comment-file }}
      run: bash "$GITHUB_ACTION_PATH/report-error.sh"
