"""The process behind a background task. Its request comes down a pipe from the one that made it."""

import contextlib
import pickle
import signal
import sys
import threading

from gitmission.errors import MissionError
from gitmission.ops.project import Project


def main(pipe: int) -> None:
    interrupt = threading.Event()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *_: interrupt.set())
    with open(pipe, "rb") as request:
        agent, held, work = pickle.load(request)
    with contextlib.suppress(MissionError):  # the task's entry says what it was
        work(Project(agent=agent), held, interrupt)


if __name__ == "__main__":
    main(int(sys.argv[1]))
