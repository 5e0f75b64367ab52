"""Run commands on one commit, in a worktree that no agent enters."""

from gitmission.engine import site
from gitmission.engine.site import Line, Site, Stopped
from gitmission.git.repo import Repo
from gitmission.git.worktree import Tenancy
from gitmission.model.job import CheckJob, CheckResult, Fault
from gitmission.model.record import Ran
from gitmission.rules.attempts import failure_of


def run_checks(repo: Repo, job: CheckJob, line: Line) -> CheckResult:
    try:
        with site.opened(repo, job, line) as place:
            return _run(place, job)
    except Stopped:
        return CheckResult(fault=Fault.stopped())


def setup_fault(ran: Ran) -> Fault:
    return Fault(kind="setup", message=f"set-up failed: {failure_of(ran)}\n{ran.output}".strip())


def _run(place: Site, job: CheckJob) -> CheckResult:
    def prepare(commit: str) -> Ran | None:
        return place.prepare(Tenancy(task=job.task, base=commit, start=commit))

    if broken := prepare(job.commit):
        return CheckResult(ran=[broken], fault=setup_fault(broken))
    results: list[Ran] = []
    for command in job.commands:
        # An earlier command, such as a formatter, may have changed the files under test.
        if results and place.changed() and (broken := prepare(job.commit)):
            return CheckResult(ran=[broken], fault=setup_fault(broken))
        ran = place.run(command)
        if not ran.passed:  # once more, before anyone is blamed
            if place.changed():  # a fixer that fails once must not pass on what it fixed
                prepare(job.commit)
            again = place.run(command)
            ran = again.but(flaky=True, output=ran.output) if again.passed else again
        results.append(ran)
        if not ran.passed and command not in job.optional:
            alone = bool(job.alone and not prepare(job.alone) and place.run(command).passed)
            return CheckResult(ran=results, passes_alone=alone)
    return CheckResult(ran=results)
