"""From a wheel, the real Claude Code builds on a real package, against the scripted model."""

import shutil
import sys

import real
from harness import ROOT, feature, until

DONE = """printf 'outcome: success\\nsummary: Done.\\n' >"$GIT_MISSION_HANDOFF" """
JUDGED = """printf 'outcome: success\\nsummary: Tried it.\\nassertions:\\n' >"$GIT_MISSION_HANDOFF"
seen=$(python -c 'import inflection; print(inflection.shout("a b"))')
for a in $GIT_MISSION_ASSERTIONS; do
  echo "  $a: {status: passed, evidence: $seen}"
done >>"$GIT_MISSION_HANDOFF" """
MODULE = "inflection/__init__.py"


def step(match, shell):
    return {"match": match, "steps": [{"shell": shell}, {"say": "Finished."}]}


def add(name, body):
    return f"printf '\\n\\ndef {name}(text):\\n    return {body}\\n' >>{MODULE}"


def test_a_mission_on_a_package_from_pypi(repo):
    model, folder = real.Model(repo, "claude"), repo.folder
    shutil.unpack_archive(real.TOOLS / "sdist/inflection-0.5.1.tar.gz", folder)
    shutil.copytree(folder / "inflection-0.5.1", repo.path, dirs_exist_ok=True)
    repo.git("add", "-A")
    repo.git("commit", "-qm", "inflection 0.5.1")
    real.uv("venv", "-p", sys.executable, folder / "venv")
    real.uv("build", "--wheel", "-o", folder, ROOT)
    wheel = next(folder.glob("*.whl"))
    real.uv("pip", "install", "-p", folder / "venv", wheel, "pytest", "-e", repo.path)
    repo.env["PATH"] = f"{folder}/venv/bin:{repo.env['PATH']}"
    shout = add("shout", "titleize(text).upper()")
    whisper = add("whisper", "shout(text).lower()")
    wait = f"touch {folder}/whispering; until [ -e {folder}/go ]; do sleep 0.1; done"
    model.script(
        [
            step("Why the last attempt was sent back", f"sed -i s/rye/rice/ {MODULE}; {DONE}"),
            step(
                "Your feature: shout",
                f"{shout}; sed -i /^UNCOUNT/,/}}/s/rice/rye/ {MODULE}; {DONE}",
            ),
            step("Your feature: notes", f"echo 'Added shout and whisper.' >NOTES.rst; {DONE}"),
            step("Your feature: whisper", f"{wait}; {whisper}; {DONE}"),
            step("You are the scrutiny validator", DONE),
            step("You are the user-testing validator", JUDGED),
        ]
    )
    assert repo.json("init")["checks"] == ["python3 -m pytest -q"]
    repo.create(
        feature("shout", milestone="core", fulfills=["LOUD"]),
        feature("notes", milestone="more"),
        feature("whisper", milestone="more", needs=["shout"]),
        validators=["scrutiny", "user-testing"],
        assertions=[{"id": "LOUD", "text": "shout() gives capitals."}],
    )

    runner = repo.start("run")
    until(lambda: runner.poll() is not None or (folder / "whispering").exists())
    refused = repo.run("git", "merge", "mission/m", code=None)
    assert refused.returncode != 0
    assert "whisper" in refused.stderr
    (folder / "go").touch()
    assert runner.wait(240) == 0, runner.stdout.read()
    status = repo.status()

    first, second = repo.json("show", "shout")["history"]
    assert (first["result"], second["result"]) == ("failed", "landed")
    assert "test_pluralize_singular" in first["ran"][-1]["output"]
    assert status["usage"]["cost_usd"] > 0
    repo.git("merge", "mission/m")
    assert repo.status("m")["state"] == "merged"
    used = repo.run("python", "-c", "import inflection; print(inflection.whisper('A_b'))")
    assert used.stdout == "a b\n"
    repo.run("python", "-m", "pytest", "-q")
