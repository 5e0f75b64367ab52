"""Put branches away: out of `git branch`, never pushed, and with all their commits kept."""

from gitmission.git import commits
from gitmission.git.commits import Move
from gitmission.git.repo import Repo

KEPT = "refs/mission-kept"


def put_away(repo: Repo, tips: dict[str, str], why: str) -> None:
    """`tips` has each branch's commit, by the full name of its ref."""
    if not tips:
        return
    kept = repo.refs(KEPT)
    moves = []
    for ref, tip in tips.items():
        target = f"{KEPT}/{ref.removeprefix('refs/heads/')}"
        if target in kept and kept[target].commit != tip:
            target += f"-{tip[:8]}"
        moves.append(Move(ref, None, tip))
        if target not in kept:
            moves.append(Move(target, tip, None))
    commits.move(repo, moves, why)
