#!/bin/sh
# The agent of every runner: it waits for its task's time, commits one file, and says so.
case $1 in --version) echo "2.0.0 (Claude Code)"; exit ;; esac

case $GIT_MISSION_ROLE in
worker) task=$GIT_MISSION_FEATURE ;;
?*) task=${GIT_MISSION_FEATURE%-*-*} ;;
*)
    task=$({ printf '%s\n' "$@"; cat; } |
        sed -nE '/^(TASK|## Your Task): /{s/.*Build ([a-z0-9]+).*/\1/p;q}')
    ;;
esac

if [ -e "$BENCH_TIMES/$task" ]; then
    read -r seconds <"$BENCH_TIMES/$task"
    sleep "$seconds"
fi
if [ "${GIT_MISSION_ROLE:-worker}" = worker ]; then
    echo "$task" >"$task.txt"
    git add "$task.txt" && git commit -qm "Build $task" "$task.txt"
fi
if [ -n "$GIT_MISSION_HANDOFF" ]; then
    printf 'outcome: success\nsummary: Did %s.\n' "$task" >"$GIT_MISSION_HANDOFF"
fi
echo '{"type":"result","subtype":"success","result":"<promise>COMPLETE</promise>"}'
