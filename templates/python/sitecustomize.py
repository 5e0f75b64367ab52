"""Makes Python import a worktree's code where an editable install points at another checkout.

git mission puts this folder on PYTHONPATH for agents and checks. It runs in the project's own
interpreter, whatever its version, so it uses little and imports less.
"""

import os
import sys
from importlib.machinery import PathFinder

WORKTREE = os.environ.get("GIT_MISSION_WORKTREE", "")
CHECKOUTS = os.environ.get("GIT_MISSION_CHECKOUTS", "").split("\n")


def below(path, folder):
    return bool(folder) and (path + os.sep).startswith(folder + os.sep)


def moved(path):
    """The worktree's counterpart of a path in another checkout. Installed packages stay put."""
    if not os.path.isabs(path) or "site-packages" in path or "dist-packages" in path:
        return path
    real = os.path.realpath(path)
    if below(real, WORKTREE) or below(real, os.path.dirname(os.path.realpath(__file__))):
        return path
    roots = list(CHECKOUTS)
    pool = os.path.dirname(WORKTREE)
    if below(real, pool) and real != pool:
        roots.insert(0, os.path.join(pool, os.path.relpath(real, pool).split(os.sep)[0]))
    interpreter = os.path.realpath(sys.base_prefix)
    for root in roots:
        if below(real, root) and not (below(interpreter, root) and below(real, interpreter)):
            return WORKTREE + real[len(root) :]
    return path


class Redirected:
    """Wraps an editable install's own finder, which knows the checkout by its full path."""

    def __init__(self, finder):
        self.finder = finder

    def __getattr__(self, name):
        return getattr(self.finder, name)

    def find_spec(self, name, path=None, target=None):
        spec = self.finder.find_spec(name, path, target)
        if spec is None or not spec.has_location or moved(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        origin = moved(spec.origin)
        return spec_from_file_location(name, origin) if os.path.exists(origin) else None


def redirect():
    sys.path[:] = [moved(entry) for entry in sys.path]
    for index, finder in enumerate(sys.meta_path):
        if "editable" in finder.__module__ and hasattr(finder, "find_spec"):
            sys.meta_path[index] = Redirected(finder)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools keeps its paths in two tables
            for key, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[key] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = [moved(path) for path in paths]


def spare_the_users_environment():
    """After `pip install -e .` it would import this worktree's code, long after the mission."""
    words = getattr(sys, "orig_argv", [])
    if "install" not in words or not any(os.path.basename(w).startswith("pip") for w in words[:3]):
        return
    import tempfile

    prefix, scratch = os.path.realpath(sys.prefix), os.path.realpath(tempfile.gettempdir())
    editable = any(word.startswith(("-e", "--editable")) for word in words)
    if editable and not below(prefix, WORKTREE) and not below(prefix, scratch):
        cure = "python3 -m venv .venv && .venv/bin/pip install -e ."
        os.write(2, f"This would point {prefix} at a passing worktree. Use: {cure}\n".encode())
        os._exit(1)


def run_the_one_we_hide():
    here = os.path.dirname(os.path.abspath(__file__))
    spec = PathFinder.find_spec("sitecustomize", [p for p in sys.path if p != here])
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


run_the_one_we_hide()
if WORKTREE:
    spare_the_users_environment()
    redirect()
