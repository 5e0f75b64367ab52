"""`completions`: put the man page and the shells' completions where each is looked for."""

from pathlib import Path

from platformdirs.unix import Unix

from gitmission.local import places

_PLACES = {
    "git-mission.1": "man/man1/git-mission.1",
    "bash": "bash-completion/completions/git-mission",
    "zsh": "zsh/site-functions/_git-mission",
    "fish": "fish/vendor_completions.d/git-mission.fish",
}


def install() -> dict[str, str]:
    """Returns where each went, below the user's data folder."""
    for name, target in _targets().items():
        target.parent.mkdir(parents=True, exist_ok=True)
        places.replace(target, (places.shipped("templates") / "shell" / name).read_bytes())
    return {name: str(target) for name, target in _targets().items()}


def remove() -> dict[str, str]:
    found = {name: target for name, target in _targets().items() if target.exists()}
    for target in found.values():
        target.unlink()
    return {name: str(target) for name, target in found.items()}


def _targets() -> dict[str, Path]:
    return {name: Unix().user_data_path / place for name, place in _PLACES.items()}
