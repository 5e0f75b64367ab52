"""Put a damaged mission back as it last could be read."""

from gitmission.errors import Refused
from gitmission.git import commits
from gitmission.git.commits import Move
from gitmission.git.record import Damaged, Record
from gitmission.git.writer import Writer


def damage(record: Record, mission: str) -> str | None:
    """What is wrong with the mission's files, handoffs included, if anything is."""
    try:
        record.accounts(mission, record.load(mission).attempts())
    except Damaged as error:
        return error.message
    return None


def restore(record: Writer, mission: str) -> None:
    """By a new commit, so the damaged files stay in the record's history."""
    with record.lock():
        tip = record.writable_tip()
        good = tip and record.last_good(mission, tip)
        if not (tip and good):
            hint = f"See its history: git log -p {record.repo.record_branch} -- {mission}"
            raise Refused(f"No good commit of {mission} was found.", hint)
        paths = commits.differing(record.repo, good, tip, mission)
        contents = record.repo.reader.contents([f"{good}:{path}" for path in paths])
        message = f"{mission}: restore as it was at {good[:12]}\n"
        new = record.commit_files([tip], dict(zip(paths, contents, strict=True)), message)
        commits.move(record.repo, [Move(record.ref, new, tip)], mission)
