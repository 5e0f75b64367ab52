#!/bin/sh
# The demo: real commands in the current folder, each shown and held to its expected exit status.
set -eu

tell() { printf '\n%s%s%s\n' "$BOLD" "$*" "$PLAIN"; }
expect() {
    wanted=$1 status=0
    printf '$ %s\n' "$2"
    sh -c "$2" 2>&1 || status=$?
    [ "$status" = "$wanted" ] || { [ "$wanted" = refusal ] && [ "$status" != 0 ]; } || exit 1
}

git init -q -b main
git config user.name "git mission demo"
git config user.email demo@example.com
git add -A
git commit -qm "Start tally"

tell "The agent in this demo is a script: no model is called. All the rest is real."
expect 0 "git mission create plan.yaml"

tell "Two features are built side by side. One claims that its tests pass, and our check
shows otherwise. Later, user-testing finds a crash, and a fix is sent."
expect 1 "git mission run"

tell "One agent left something undone, so the mission is unfinished. Git refuses to merge it."
expect refusal "git merge mission/tally"

tell "A person rules on what is left."
item=$(git mission items | head -n 1 | cut -d ' ' -f 1)
expect 0 "git mission dismiss $item --reason 'Any order will do.'"
expect 0 "git mission complete"

tell "Now the same merge goes through."
expect 0 "git merge mission/tally"
expect 0 "python3 -m tally sample.txt"
expect 0 "git mission status"
git mission clean >/dev/null 2>&1
