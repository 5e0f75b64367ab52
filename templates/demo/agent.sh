#!/bin/sh
# The demo's agent. It is a script and calls no model: as a worker it copies prepared files.
say() { printf '%s\n' "$@" >>"$GIT_MISSION_HANDOFF"; }

case $GIT_MISSION_ROLE in
worker)
    feature=${GIT_MISSION_FEATURE%%-*}
    echo "writing the code for $feature"
    sleep 1.2
    cp -R "$(dirname "$0")/answers/$feature.$GIT_MISSION_ATTEMPT/." .
    say 'outcome: success'
    case $feature in
    words) say 'summary: Added words(). All tests pass.' ;;
    ranking) say 'summary: Added commonest().' 'left_undone: [Ties are not sorted by name.]' ;;
    cli) say 'summary: Added the command line.' ;;
    fix) say 'summary: A missing file now gives a message.' ;;
    esac
    ;;
scrutiny)
    echo "reading the diff"
    sleep 0.8
    say 'outcome: success' 'summary: The code does what was asked.'
    ;;
user-testing)
    echo "python3 -m tally nowhere.txt"
    sleep 0.8
    seen=$(python3 -m tally nowhere.txt 2>&1)
    case $seen in
    *Traceback*) say 'outcome: failure' 'assertions: {MISSING: {status: failed, evidence: A traceback.}}' ;;
    *) say 'outcome: success' "assertions: {MISSING: {status: passed, evidence: '$seen'}}" ;;
    esac
    say 'summary: Ran it on a missing file.'
    ;;
esac
