# Keeps a mission's unfinished work off the base. Other merge requests pass.
mission-gate:
  image: python:3.13 # or an image with Python 3.11+, git, and what your `setup` and `checks` need
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone # a checkout that is used again would keep an earlier job's branches
  before_script:
    # A CI/CD variable of the project: git+https://HOST/PATH.git@COMMIT
    - pip install "${GIT_MISSION_SOURCE:?set this variable to the git URL of git mission}"
  script:
    - |
      git config mission.branch @record@
      record=$(git config mission.branch)
      git fetch -q origin '+refs/heads/*:refs/remotes/origin/*'
      git fetch -q . "refs/remotes/origin/$record*:refs/heads/$record*"
      git fetch -q . 'refs/remotes/origin/mission/*:refs/heads/mission/*'
    - git mission gate HEAD --recheck --trust
  after_script:
    - |
      for id in $(git mission gate HEAD --json | python3 -c 'import json, sys; print(*json.load(sys.stdin)["missions"])'); do
        git mission report "$id"
      done >mission-report.md
  artifacts:
    when: always
    expose_as: mission report
    paths: [mission-report.md]
