"""The MCP tools, through a real server."""

from pathlib import Path

from harness import feature, until
from mcp_client import Client

TOOLS = """mission_create mission_write_artifact mission_write_features mission_start
mission_take_feature mission_end_feature mission_pause mission_resume mission_status
mission_complete mission_dismiss_handoff_items mission_list mission_retry mission_fix mission_cancel
doctor task_bg task_list task_show task_logs task_kill"""
NOISY = """echo x >$F.txt; say 'outcome: success' 'summary: Did it.' 'left_undone: [One, Two]' \
  'issues: [{severity: non_blocking, description: Small}]'"""


def test_a_mission_goes_from_a_plan_to_complete_through_the_tools(repo):
    repo.agent("cat .mission-handoff/artifacts/spec.md >$T/spec; build")
    mcp = Client(repo)
    assert {tool["name"] for tool in mcp.request("tools/list")["tools"]} == set(TOOLS.split())
    assert mcp("mission_list") == {"missions": []}
    assert "git mission plan" in mcp.refused("mission_status")
    repo.settings(checks=["test -f README"], validators=["scrutiny"], limits={"budget_usd": 5})
    plan = {"id": "m", "title": "M", "features": [feature("a"), feature("x")]}
    assert "Unknown: assertion." in mcp.refused("mission_create", **plan, assertion=[])
    assert "features.0.description" in mcp.refused("mission_create", title="M", features=[{}])

    made = mcp("mission_create", **plan, checks=[], validators=[])
    assert (made["checks"], made["validators"]) == (["test -f README"], ["scrutiny"])
    mcp("mission_write_artifact", name="spec.md", content="Be kind.")
    by_hand = feature("b", verify=["cat b.txt"])
    mcp("mission_write_features", features=[by_hand], remove=["x"])
    assert "a has not landed" in mcp.refused("mission_complete")

    taken = mcp("mission_take_feature", feature="b")
    assert taken["must_pass"] == ["cat b.txt", "test -f README"]
    for name, outcome in ("wrong.txt", "error"), ("b.txt", "completed"):
        (Path(taken["path"]) / name).write_text("b\n")
        said = {"outcome": "success", "summary": "By hand."}
        task = mcp("mission_end_feature", feature="b", handoff=said)["task_id"]
        ended = mcp("task_show", task_id=task, wait_seconds=50)
        assert ended["status"] == outcome
        assert ("No such file" in ended.get("result", "")) == (outcome == "error")

    assert "git mission run --budget-usd 9" in mcp.refused("mission_start", budget_usd=9)
    run = mcp("mission_start")["task_id"]
    (finished,) = until(lambda: mcp("mission_status", wait_seconds=50).get("finished_tasks"))
    assert (finished["task_id"], finished["state"]) == (run, "complete")
    done = mcp("mission_complete")
    assert (done["state"], "finished_tasks" in done) == ("complete", False)
    assert (repo.calls(), (repo.folder / "spec").read_text()) == (["a"], "Be kind.")
    assert any(check["name"] == "git" for check in mcp("doctor")["checks"])


def test_what_needs_a_person_is_put_to_them_or_refused_with_their_command(repo):
    repo.agent(NOISY)
    repo.settings(triage=False)
    repo.create("a")
    repo.mission("run", code=1)
    ids = {item["description"]: item["id"] for item in repo.json("items")}
    dismiss, one = "mission_dismiss_handoff_items", {"items": [ids["One"]], "reason": "Later."}

    mute = Client(repo)
    assert f"git mission dismiss {ids['One']}" in mute.refused(dismiss, **one)
    assert "git mission cancel m" in mute.refused("mission_cancel", target="m")

    yes, no = ({"action": "accept", "content": {"approve": word}} for word in (True, False))
    unseen, bare = {"action": "accept", "content": {}}, {"action": "accept"}
    mcp = Client(repo, answers=[{"action": "decline"}, no, unseen, bare, yes, no, yes])
    mcp(dismiss, items=[ids["Small"]], reason="Mistaken.")
    assert not mcp.questions
    for why in 2 * ["did not approve"] + 2 * ["neither a yes nor a no"]:
        assert why in mcp.refused(dismiss, **one)
    mcp(dismiss, **one)
    assert all("One" in question and "Later." in question for question in mcp.questions)
    by = {i["description"]: i["dismissal"] for i in repo.json("items", "--all")}
    assert (by["Small"]["author"], by["Small"]["agent"]) == ("host (over MCP)", True)
    assert (by["One"]["author"], by["One"]["agent"]) == ("Test <test@example.com>", False)

    fix = mcp("mission_fix", items=[ids["Two"]])["features"][-1]["id"]
    assert "did not approve" in mcp.refused("mission_cancel", target=f"m/{fix}")
    assert mcp("mission_cancel", target=f"m/{fix}")["features"][-1]["status"] == "cancelled"
    assert mcp("mission_retry", feature=fix)["features"][-1]["status"] == "pending"
    assert mcp("mission_pause")["state"] == "paused"
    repo.agent()
    mcp("mission_resume")
    assert mcp("mission_status", wait_seconds=50)["state"] == "complete"


def test_a_task_sees_the_working_files_and_cannot_write_the_record(repo, request):
    request.addfinalizer((repo.folder / "never").touch)  # a task would outlive a failed test
    repo.agent(task="cat README; echo more >>README; touch $T/up; await never")
    repo.settings()
    repo.write({"README": "Not committed.\n"})
    mcp = Client(repo)

    task = mcp("task_bg", prompt=f"Read {repo.path}/README.", name="reader")["task_id"]

    until((repo.folder / "up").exists)
    assert repo.prompt("") == "Read ./README."
    until(lambda: "Not committed." in str(mcp("task_logs", task_id=task)))
    assert [t["task_id"] for t in mcp("task_list", agent="read")["tasks"]] == [task]
    killed = mcp("task_kill", task_id=task)
    assert killed["status"] == "killed"
    assert repo.git("show", f"{killed['branch']}:README") == "Not committed.\nmore"
    assert (repo.path / "README").read_text() == "Not committed.\n"
    inside = Client(repo, env={"GIT_MISSION_ROLE": "worker"})
    assert "may not" in inside.refused("mission_create", title="M", features=[feature("a")])
