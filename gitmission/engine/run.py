"""What the parts of one run share. Only the loop's own thread changes any of it."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from gitmission.engine.executor import Executor
from gitmission.engine.site import Line
from gitmission.engine.task_log import Log
from gitmission.errors import MissionError
from gitmission.git import branch as branches
from gitmission.git.commits import Move
from gitmission.git.writer import Writer
from gitmission.local import marks
from gitmission.local.tasks import Tasks
from gitmission.model.job import CheckJob, CheckResult
from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.names import mission_ref, new_id
from gitmission.model.record import Ran
from gitmission.model.settings import Settings
from gitmission.model.status import Activity
from gitmission.model.text import first, one_line
from gitmission.rules import steering

T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    task: str
    jobs: int
    """With 0, no agent starts, and only work that is already waiting lands."""
    agent: str | None
    budget_usd: float | None
    note: Callable[[str], None]
    interrupt: threading.Event


class Run:
    def __init__(
        self,
        record: Writer,
        mission: Mission,
        branch: Branch,
        settings: Settings,
        executor: Executor,
        options: Options,
        log: Log,
    ) -> None:
        self.record, self.repo = record, record.repo
        self.mission, self.branch = mission, branch
        self.settings, self.executor, self.options = settings, executor, options
        self.log = log
        self.tasks = Tasks(self.repo.local)
        self.ref = mission_ref(mission.id)
        self.base_tip: str | None = None
        self.checked_out_in = ""
        self.activity: dict[str, Activity] = {}
        self.doing = ""
        self.trouble: MissionError | None = None
        """Why nothing new starts. It is raised once what is running has ended."""
        self.stop = threading.Event()
        self.outstanding = 0
        self.check_seconds = 0.0
        """How long the commands took when they were last run."""
        self._mail: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._passed = marks.passed(self.repo.local, mission.id)

    @property
    def may_start(self) -> bool:
        halted = self.trouble or self.stop.is_set() or not self.options.jobs
        return not halted and self.mission.head.state == "running"

    def note(self, text: str) -> None:
        self.log({"type": "text", "text": text})
        self.options.note(self.record.mask.secrets(text))

    def write(self, decide: Callable[[Mission], Event | None], moves: Sequence[Move] = ()) -> bool:
        """Record an event, and say whether there was one."""
        event = None

        def decided(mission: Mission) -> Event | None:
            nonlocal event
            event = None if mission.head.state == "merged" else decide(mission)
            return event

        known = self.mission.items
        self.mission = self.record.update(self.mission.id, decided, moves)
        if event:
            self.note(event.subject)
            opened = [item for item in self.mission.open_items() if item.id not in known]
            for line in first([f"{i.id} ({i.kind}): {one_line(i.description)}" for i in opened], 5):
                self.note(f"  {line}")
        return event is not None

    def pause(self, reason: str, now: bool = False) -> None:
        def decide(mission: Mission) -> Event | None:
            head = mission.head
            if head.state == "running" or (head.state == "paused" and now):
                return steering.set_state(mission, "paused", reason, now or head.stop_now)
            return None

        self.write(decide)

    def fail_setup(self, message: str) -> None:
        hint = f"Correct the settings, then go on with: git mission run {self.mission.id}"
        self.trouble = self.trouble or MissionError(message, hint)

    def start_task(self, key: str, role: str, agent: str, **about: str) -> Activity:
        """Enter an agent's job in the task index, and under `key` among the activities."""
        task = new_id("t")
        self.tasks.start(task, role, agent, self.options.task, mission=self.mission.id, **about)
        self.activity[key] = Activity(
            phase="working", task=task, agent=agent, since=time.time(), action=""
        )
        return self.activity[key]

    def refresh(self) -> None:
        """Take up what others did to the record, the mission's branch and the base."""
        base = f"refs/heads/{self.mission.head.base}"
        refs = self.repo.refs(self.record.ref, self.ref, base)
        record_tip = refs[self.record.ref].commit if self.record.ref in refs else None
        self.mission = self.record.load(self.mission.id, record_tip)
        base_tip = refs[base].commit if base in refs else None
        tip, self.checked_out_in = refs.get(self.ref, (None, ""))
        if tip != self.branch.tip or base_tip != self.base_tip or self.branch.lost:
            if not (branch := branches.read(self.repo, self.mission, tip)):
                name = self.mission.id
                raise MissionError(
                    f"{self.ref} was deleted.", f"Restore it: git mission run {name}"
                )
            self.branch, self.base_tip = branch, base_tip

    def spawn(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Do `work` in a thread of its own, and `then` in the loop's."""

        def fail(error: BaseException) -> None:
            raise error

        def body() -> None:
            try:
                self._mail.put(partial(then, work()))
            except BaseException as error:
                self._mail.put(partial(fail, error))

        self.outstanding += 1
        threading.Thread(target=body, daemon=True).start()

    def receive(self, timeout: float) -> bool:
        """Deal with all the work that has ended, waiting a while for the first."""
        try:
            letters = [self._mail.get(timeout=timeout)]
        except queue.Empty:
            return False
        while letters:
            self.outstanding -= 1
            letters.pop()()
            if not self._mail.empty():
                letters.append(self._mail.get())
        return True

    def check(
        self,
        commit: str,
        tree: str,
        commands: list[str],
        optional: list[str],
        then: Callable[[CheckResult], None],
        alone: str | None = None,
        moot: Callable[[], bool] = bool,
    ) -> None:
        """Run the commands that have not passed on this tree before, until that is `moot`."""

        def fact(command: str) -> object:
            return tree, command, self.settings.setup, self.settings.wrap, self.settings.copy_files

        known = [Ran(command=c, exit_code=0) for c in commands if fact(c) in self._passed]
        job = CheckJob(
            task=new_id("c"),
            settings=self.settings,
            mission=self.mission.id,
            commit=commit,
            commands=[command for command in commands if fact(command) not in self._passed],
            optional=optional,
            alone=alone,
        )

        def listen(event: dict[str, str]) -> None:
            self.log(event)
            if event["type"] == "action":
                self.doing = f"checking: {one_line(event['text'])}"

        started = time.monotonic()

        def work() -> CheckResult:
            line = Line(listen, lambda: self.stop.is_set() or moot())
            return self.executor.check(job, line) if job.commands else CheckResult()

        def done(result: CheckResult) -> None:
            self.doing = ""
            if job.commands:
                self.check_seconds = time.monotonic() - started
            if result.fault and result.fault.kind == "unreachable":
                self.stop.set()
                self.pause(result.fault.message)
            self._passed.add(fact(r.command) for r in result.ran if r.passed and not r.flaky)
            then(result.model_copy(update={"ran": known + result.ran}))

        self.spawn(work, done)
