"""A real Dask scheduler and real workers, each worker with a home of its own."""

import json
import subprocess
import sys
from pathlib import Path

from harness import until

DASK = Path(sys.executable).with_name("dask")


class Cluster:
    """It listens on `host` alone. Its processes are ended with the test."""

    def __init__(self, checkout, host="127.0.0.1", tls=False):
        self.checkout, self.folder = checkout, checkout.folder
        self._listen = ["--host", host, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self._env = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
        if tls:
            self._listen += ["--protocol", "tls"]
            self._env |= certificates(self.folder, host)
            checkout.env |= self._env
        file = self.folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", "scheduler", {}, "--port", "0", "--scheduler-file", file
        )
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"), "the scheduler")
        self.address = json.loads(file.read_text())["address"]
        self.workers = {}

    def add(self, *names, threads=1, **env):
        """Start workers. To what runs on it, each one's name is `$WHERE`."""
        for name in names:
            options = [self.address, "--no-nanny", "--nthreads", threads, "--name", name]
            self.workers[name] = self._start(name, "worker", env | {"WHERE": name}, *options)
        for name in names:
            until(lambda name=name: "Registered to" in self.log(name), f"the worker {name}")
        return self

    def home(self, name):
        (self.folder / name / "bin").mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def log(self, name):
        return (self.home(name) / "log").read_text()

    def _start(self, name, verb, env, *options):
        home, shared = self.home(name), self.checkout.machine.env
        own = {"HOME": home, "TMPDIR": home, "GIT_MISSION_HOME": home / "state"}
        own["PATH"] = f"{home / 'bin'}:{shared['PATH']}"
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                [*self.checkout.prefix, DASK, verb, *map(str, options), *self._listen],
                cwd=home,
                env=shared | self._env | own | env,
                stdout=log,
                stderr=log,
            )
        self.checkout.machine.started.insert(0, process)
        return process


def certificates(folder, host):
    """Dask's settings for an authority of our own, and one certificate from it for everyone."""
    import trustme

    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert(host).private_key_and_cert_chain_pem.write_to_path(folder / "own.pem")
    tls = "DASK_DISTRIBUTED__COMM__TLS__"
    own = {
        f"{tls}{who}__CERT": str(folder / "own.pem") for who in ("SCHEDULER", "WORKER", "CLIENT")
    }
    return own | {f"{tls}CA_FILE": str(folder / "ca.pem")}
