# Keeps a mission's unfinished work off the base. Other pull requests pass.
name: mission-gate
on: pull_request
permissions:
  contents: read
jobs:
  mission-gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # all branches, so the record and the base too
          persist-credentials: false
      # Add the steps that install what your `setup` and `checks` need.
      - name: Install git mission
        env:
          GIT_MISSION_SOURCE: ${{ vars.GIT_MISSION_SOURCE }} # git+https://HOST/PATH.git@COMMIT
        run: pipx install "${GIT_MISSION_SOURCE:?set this variable to the git URL of git mission}"
      - name: Fetch the missions
        run: |
          git config mission.branch @record@
          record=$(git config mission.branch)
          git fetch -q . "refs/remotes/origin/$record*:refs/heads/$record*"
          git fetch -q . 'refs/remotes/origin/mission/*:refs/heads/mission/*'
      - name: Gate
        run: git mission gate HEAD --recheck --trust
      - name: Report
        if: ${{ !cancelled() }}
        run: |
          for id in $(git mission gate HEAD --json | python3 -c 'import json, sys; print(*json.load(sys.stdin)["missions"])'); do
            git mission report "$id" >>"$GITHUB_STEP_SUMMARY"
          done
