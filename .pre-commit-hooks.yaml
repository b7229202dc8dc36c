# The check judges a branch, so it runs before a push. A commit in the middle of a run may rightly
# hold a spec with no tests yet, or a test that still fails.
- id: mokata-check
  name: mokata ci-check
  description: Check the branch against its specs, rules and older tests, and for secrets.
  entry: mokata ci-check
  language: python
  # By default pre-commit uses its own interpreter, which may be older.
  language_version: python3.15
  stages: [pre-push, manual]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0"
