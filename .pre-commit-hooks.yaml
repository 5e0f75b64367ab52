- id: mission-gate
  name: git mission gate
  description: Refuse a merge commit that brings a mission's unfinished work to its base.
  entry: git-mission hook pre-merge-commit
  language: python
  stages: [pre-merge-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
- id: mission-gate-push
  name: git mission gate (push)
  description: Refuse a push that brings a mission's unfinished work to its base.
  # pre-commit reads git's input itself, and hands it on in variables.
  entry: >-
    sh -c 'echo - "${PRE_COMMIT_TO_REF:-$PRE_COMMIT_LOCAL_BRANCH}" "$PRE_COMMIT_REMOTE_BRANCH"
    "${PRE_COMMIT_FROM_REF:-0}" | git-mission hook pre-push'
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
