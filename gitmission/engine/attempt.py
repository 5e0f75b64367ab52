"""One agent job, from a commit and a prompt to a commit, a handoff and usage."""

from typing import Any

from gitmission.agents import registry, session
from gitmission.agents.transcript import Transcript
from gitmission.engine import site
from gitmission.engine.checks import setup_fault
from gitmission.engine.exchange import HANDOFF, Answer, Exchange
from gitmission.engine.site import Line, Site, Stopped
from gitmission.errors import BadInput
from gitmission.git.agent_watch import Watch
from gitmission.git.repo import Repo
from gitmission.git.worktree import Tenancy
from gitmission.local.processes import Program
from gitmission.model.document import parse
from gitmission.model.job import AgentJob, AgentResult, Fault, Resume
from gitmission.model.names import now
from gitmission.model.record import Usage
from gitmission.model.text import clip
from gitmission.model.triage import Spent


def run_attempt(repo: Repo, job: AgentJob, line: Line) -> AgentResult:
    started = now()
    with site.opened(repo, job, line) as place:
        try:
            fields = _Attempt(job, place).run()
        except Stopped:
            fields = {"fault": Fault.stopped()}
        work = place.slot.move_out()
    return job.result(started, work=work, worktree=str(place.path), **fields)


def tenancy_of(job: AgentJob) -> Tenancy:
    return Tenancy(
        task=job.task, base=job.base, start=job.start, branch=job.branch, conflicts=job.conflicts
    )


class _Attempt:
    def __init__(self, job: AgentJob, place: Site) -> None:
        self.job = job
        self.place = place
        self.exchange = Exchange(job, place)
        self.spent: list[Usage | None] = []
        self.strayed: list[str] = []

    def run(self) -> dict[str, Any]:
        job, prompt = self.job, self.job.prompt
        if broken := self.place.prepare(tenancy_of(job)):
            if job.start == job.base and not job.conflicts:
                return {"fault": setup_fault(broken)}
            prompt += f"\nWith the work that is in this worktree, {setup_fault(broken).message}\n"
        self.exchange.lay_files()
        resume = self.exchange.resume
        heard = self._converse(prompt, resume)
        if resume and heard.never_began:  # that session is gone, or cannot go on
            heard = self._converse(prompt, None)
            resume = None
        answer = self.exchange.answer()
        # With no session to go on in, asking again for a missing file would be a whole new attempt.
        slipped = answer.problem and (heard.session or self.exchange.file.exists())
        if slipped and job.correction and not heard.fault:
            usage = Usage.total([resume.usage if resume else None, *self.spent])
            again = (
                Resume(session=heard.session, worktree="", usage=usage) if heard.session else None
            )
            said, first = heard.said, heard.session
            heard = self._converse(f"{job.correction}\n{answer.problem}\n", again)
            heard.words.appendleft(said)
            heard.session = heard.session or first
            answer = self.exchange.answer()
        return self._report(heard, answer)

    def _report(self, heard: Transcript, answer: Answer) -> dict[str, Any]:
        """Fields of an `AgentResult`."""
        handoff, text, problem = answer
        usage = Usage.total(self.spent)
        if usage.cost_usd is None:
            usage = usage.but(cost_usd=handoff.cost_usd if handoff else _cost_in(text))
        fault = heard.fault
        if (handoff or text) and fault and fault.kind != "stopped":
            fault = None  # it had finished; the checks decide what the work is worth
        if problem:
            status = f" (exit status {heard.exit_code})" if heard.exit_code else ""
            last = f".\nIts last words: {clip(heard.said, 2000)}" if heard.said else ""
            problem = _worded(fault) if fault else f"{problem}{status}{last}"
        return {
            "handoff": handoff,
            "answer": text,
            "problem": problem,
            "fault": fault,
            "said": heard.said,
            "exit_code": heard.exit_code,
            "usage": None if usage == Usage() else usage,
            "session": heard.session,
            "bypass": self.exchange.own.bypass,
            "strayed": list(dict.fromkeys(self.strayed)),
        }

    def _converse(self, prompt: str, resume: Resume | None) -> Transcript:
        job, place, exchange = self.job, self.place, self.exchange
        if job.role != "task":
            prompt += f"\nHere, $GIT_MISSION_HANDOFF is {self.exchange.file}\n"
        stdin = place.slot.beside("prompt")
        stdin.write_text(prompt, "utf-8", "replace")
        watch = Watch(place.worktree, job.task, job.branch)
        env = exchange.env() | watch.env(may_push=job.role == "task")
        heard = session.run(
            registry.adapter(job.agent, job.settings),
            exchange.launch(resume),
            Program(place.wrapped(env), place.path, env, stdin),
            job.settings.limits,
            place.line.listen,
            place.line.stopped,
            None if job.role == "task" else session.Owed(exchange.file, exchange.reports_success),
        )
        self.spent.append(heard.usage)
        self.strayed += watch.findings()
        return heard


def _worded(fault: Fault) -> str:
    return f"the provider failed: {fault.message}" if fault.kind == "provider" else fault.message


def _cost_in(answer: str) -> float | None:
    """What the planner says that it spent counts, whatever the rest of its answer is worth."""
    try:
        return parse(Spent, answer.encode(), HANDOFF, "").cost_usd
    except BadInput:
        return None
