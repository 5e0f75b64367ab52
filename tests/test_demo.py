def test_the_demo_shows_the_whole_story_without_the_users_settings(repo):
    config = repo.machine.home / ".config/gitmission/config.yaml"
    config.parent.mkdir(parents=True)
    config.write_text(f"roles: {{worker: mine}}\nagents: {{mine: {{command: {repo.agent()}}}}}\n")

    shown = repo.mission("demo", "tour").stdout

    story = [
        "is a script",
        "words sent back",
        "found 1 fault",
        "land fix-",
        "refuses",
        "3 it",
        "merged",
    ]
    places = [shown.rindex(line) for line in story]
    assert places == sorted(places)
    assert repo.calls() == []
    assert "not an empty folder" in repo.mission("demo", "tour", code=2).stderr
