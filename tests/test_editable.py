"""A check tests the worktree's code, though the user's checkout is installed editable."""

import sys
import venv

import pytest
from harness import feature

FINDER = """import sys
from importlib.util import spec_from_file_location

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, {init!r}) if name == "shop" else None

sys.meta_path.append(Finder)
"""
# What an installer leaves in site-packages.
INSTALL = """mkdir -p tool-1.dist-info; echo tool.pth,, >tool-1.dist-info/RECORD
echo "$OLDPWD/tool" >tool.pth
printf '{"url": "file://%s", "dir_info": {"editable": true}}' "$OLDPWD" \\
  >tool-1.dist-info/direct_url.json
"""
CHECK = "python -c 'import shop; assert shop.PRICE > 0'"


@pytest.fixture
def packages(repo):
    """The site-packages of an active virtual environment."""
    repo.commit({"src/shop/__init__.py": "PRICE = 1\n"})
    venv.create(repo.folder / "venv", symlinks=True)
    repo.env["PATH"] = f"{repo.folder}/venv/bin:{repo.env['PATH']}"
    return repo.folder / "venv/lib/python{}.{}/site-packages".format(*sys.version_info)


@pytest.mark.parametrize("install", ["path", "finder"])
def test_broken_work_fails_a_check_that_passes_in_the_checkout(repo, packages, install):
    finder = FINDER.format(init=str(repo.path / "src/shop/__init__.py"))
    (packages / "__editable___shop_finder.py").write_text(finder)
    line = repo.path / "src" if install == "path" else "import __editable___shop_finder"
    (packages / "shop.pth").write_text(f"{line}\n")
    repo.agent(f'echo "PRICE = $((N * 20 - 20))" >src/shop/__init__.py; cd {packages}; {INSTALL}ok')
    repo.create("a", checks=[CHECK, "python -m pip install -e . 2>&1 | grep 'would point'"])
    repo.env["TMPDIR"] = str(repo.machine.home)  # a throwaway environment is not spared

    repo.mission("run")

    assert repo.git("show", "mission/m:src/shop/__init__.py") == "PRICE = 20"
    assert (packages / "tool.pth").read_text() == f"{repo.path}/tool\n"


def test_a_copy_that_an_agent_installed_does_not_pass_for_its_work(repo, packages):
    repo.agent(
        f"""if [ $N = 1 ]; then cp -r src/shop {packages}; mkdir {packages}/shop-1.dist-info
printf '{{"url": "file://%s", "dir_info": {{}}}}' "$PWD" \\
  >{packages}/shop-1.dist-info/direct_url.json
fi; echo "PRICE = $((N * 20 - 20))" >src/shop/__init__.py; ok"""
    )
    repo.create(feature("a", verify=[CHECK]))

    repo.mission("run")

    assert repo.git("show", "mission/m:src/shop/__init__.py") == "PRICE = 20"


def test_a_command_that_would_reach_the_checkout_is_refused_with_the_cause(repo, packages):
    (packages / "shop-1.dist-info").mkdir()
    origin = f'{{"url": "{repo.path.as_uri()}", "dir_info": {{"editable": true}}}}'
    (packages / "shop-1.dist-info/direct_url.json").write_text(origin)
    repo.create(feature("a", verify=["python -I -c 'import shop'"]))

    assert "shop is installed editable" in repo.mission("run", code=2).stderr
    assert repo.calls() == []
