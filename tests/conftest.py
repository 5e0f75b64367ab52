import signal

import psutil
import pytest
from harness import Machine, make_tools
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

# Under nohup or `&` these are ignored, and the processes that tests signal would inherit that.
for number in signal.SIGHUP, signal.SIGINT:
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for other processes."""
    return min(psutil.cpu_count() + 1, 12)


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    return make_tools(tmp_path_factory.mktemp("tools"))


@pytest.fixture
def machine(tmp_path, tools):
    machine = Machine(tmp_path.resolve(), tools)
    yield machine
    machine.close()


@pytest.fixture
def repo(machine):
    return machine.repo()
