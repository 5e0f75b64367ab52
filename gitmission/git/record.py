"""Read missions from the record branch."""

import contextlib
import json
from typing import TypedDict

from gitmission.errors import GitFailed, MissionError, Refused
from gitmission.git import plumbing
from gitmission.git.repo import Repo
from gitmission.local import cache
from gitmission.model import yamlio
from gitmission.model.document import MAX_PLAN, M, parse
from gitmission.model.mission import Mission, model_for
from gitmission.model.record import FORMAT, Account, Document, Feature, Head, account_path
from gitmission.rules.plan import ring

FORMAT_FILE = "format.yaml"
WORTH_LISTING = 50  # files asked for by path
MOST_TRIED = 50  # commits, in the search for the last good one
WORTH_CACHING = 25  # files read from git


class Summary(TypedDict):
    id: str
    title: str
    state: str
    base: str
    created: str
    features: int
    done: int
    open_items: int


class Damaged(MissionError):
    """A file on the record cannot be read."""


class _Unreadable(Exception):
    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"The record's file {path} is damaged: {cause}")


class Record:
    """`ref` reads another copy than the clone's own, such as a fetched one."""

    def __init__(self, repo: Repo, ref: str | None = None) -> None:
        self.repo = repo
        self.ref = ref or repo.record_ref
        self._loaded: dict[str, tuple[str, Mission]] = {}
        self._understood: str | None = None
        self._folders: tuple[str, dict[str, str]] = "", {}

    def tip(self) -> str | None:
        if not self.ref.startswith("refs/"):
            return self.repo.commit_of(self.ref)
        return self.repo.ref_tip(self.ref)

    def folders(self, tip: str | None) -> dict[str, str]:
        """Each mission's id and tree."""
        if tip is None:
            return {}
        listed_at, found = self._folders
        if listed_at != tip:
            self.require_known_format(tip)
            listed = self.repo.ask("ls-tree", "-z", "--full-tree", tip).fields
            entries = (entry.split(None, 3) for entry in listed)
            found = {name: tree for _, kind, tree, name in entries if kind == "tree"}
            self._folders = tip, found
        return found

    def require_known_format(self, tip: str) -> None:
        if tip == self._understood:
            return
        (data,) = self.repo.reader.contents([f"{tip}:{FORMAT_FILE}"])
        try:
            version = int(yamlio.load(data or b"")["version"])
        except (yamlio.YamlProblem, LookupError, TypeError, ValueError):
            raise Refused(
                f"The branch {self.ref} has no readable {FORMAT_FILE}, so it is not our record.",
                "If it is yours, give the record another name: git config mission.branch NAME",
            ) from None
        if version > FORMAT:
            raise Refused(
                f"The record has format {version}, and this git mission reads up to {FORMAT}.",
                "Upgrade git mission, then run the command again.",
            )
        self._understood = tip

    def summaries(self) -> list[Summary]:
        """Every mission, oldest first. One that cannot be read has the state `damaged`."""
        tip = self.tip()
        known = json.loads(cache.read(self.repo.local, "summaries") or "{}")
        found: dict[str, Summary] = {
            f"{name} {tree}": known.get(f"{name} {tree}") or self._summary(name, tip)
            for name, tree in self.folders(tip).items()
        }
        if found.keys() != known.keys():
            cache.write(self.repo.local, "summaries", json.dumps(found).encode())
        return sorted(found.values(), key=lambda summary: summary["created"])

    def _summary(self, name: str, tip: str | None) -> Summary:
        try:
            mission = self.load(name, tip)
        except Damaged:
            return Summary(
                id=name,
                title="",
                state="damaged",
                base="",
                created="",
                features=0,
                done=0,
                open_items=0,
            )
        head = mission.head
        built = [f for f in mission.builders() if f.status != "cancelled"]
        return Summary(
            id=name,
            title=head.title,
            state=head.state,
            base=head.base,
            created=head.created.at,
            features=len(built),
            done=sum(feature.status == "done" for feature in built),
            open_items=len(mission.open_items()),
        )

    def load(self, name: str, tip: str | None = None) -> Mission:
        """Only the files that changed since this mission was last read are parsed."""
        tip = tip or self.tip()
        if tip is None:
            raise Refused(f"The branch {self.ref} is gone.", "Find it again: git reflog --all")
        since, earlier = self._loaded.get(name) or self._from_cache(name)
        if earlier and since == tip:
            mission = earlier
        else:
            self.require_known_format(tip)
            blobs = self._changed(name, since, tip) if earlier else None
            if blobs is None:
                earlier = None
                blobs = self._listed(name, tip)
            try:
                mission = self._apply(name, earlier, blobs)
            except _Unreadable as error:
                raise self._damaged(name, tip, error) from None
            if len(blobs) >= WORTH_CACHING:
                data = mission.model_dump_json(exclude_unset=True)
                cache.write(self.repo.local, f"mission-{name}", f"{tip}\n{data}".encode())
        self.remember(tip, mission)
        return mission

    def remember(self, tip: str, mission: Mission) -> None:
        self._loaded[mission.id] = (tip, mission)
        self._understood = tip

    def _from_cache(self, name: str) -> tuple[str, Mission | None]:
        tip, _, data = (cache.read(self.repo.local, f"mission-{name}") or b"").partition(b"\n")
        return tip.decode(), Mission.model_validate_json(data) if data else None

    def _listed(self, name: str, tip: str) -> dict[str, str | None]:
        entries = self.repo.ask(
            "ls-tree", "-r", "-z", "--full-tree", f"{tip}:{name}", may_fail=True
        ).fields
        return {path: blob for _, _, blob, path in (e.split(None, 3) for e in entries)}

    def _changed(self, name: str, since: str, tip: str) -> dict[str, str | None] | None:
        try:
            fields = self.repo.ask(
                "diff-tree", "-r", "-z", f"{since}:{name}", f"{tip}:{name}"
            ).fields
        except GitFailed:
            return None  # the earlier commit is gone
        return plumbing.changed_blobs(fields)

    def _apply(self, name: str, earlier: Mission | None, blobs: dict[str, str | None]) -> Mission:
        wanted = [(p, blob, model) for p, blob in blobs.items() if blob and (model := model_for(p))]
        contents = self.repo.reader.contents([blob for _, blob, _ in wanted])
        documents: list[Document] = []
        for (path, _, model), data in zip(wanted, contents, strict=True):
            document: Document = self._parse(model, data, f"{name}/{path}")
            if document.path != path or (isinstance(document, Head) and document.id != name):
                raise _Unreadable(f"{name}/{path}", "its id is not the one in its path")
            documents.append(document)
        head = next(
            (d for d in documents if isinstance(d, Head)), earlier.head if earlier else None
        )
        if head is None or blobs.get(head.path, "") is None:
            raise _Unreadable(f"{name}/mission.yaml", "the file is missing")
        removed = [path for path, blob in blobs.items() if blob is None]
        mission = (earlier or Mission(head=head)).after(documents, removed)
        if not mission.features:
            raise _Unreadable(f"{name}/features", "there are no features")
        if any(_rewires(earlier, d) for d in documents) and (found := ring(mission.builders())):
            raise _Unreadable(f"{name}/features/{found[0]}.yaml", "its needs are circular")
        return mission

    def _parse(self, model: type[M], data: bytes | None, path: str) -> M:
        try:
            return parse(model, data or b"", path, "", limit=4 * MAX_PLAN)
        except MissionError as error:
            raise _Unreadable(path, error.message) from None

    def _damaged(self, name: str, tip: str, error: _Unreadable) -> Damaged:
        if good := self.last_good(name, tip):
            hint = f"The last good commit is {good[:12]}. Go back to it: git mission doctor --fix"
        else:
            hint = f"No good commit was found. See its history: git log -p {tip[:12]} -- {name}"
        return Damaged(str(error), hint)

    def last_good(self, name: str, tip: str) -> str | None:
        """The newest commit at which all of the mission's files can be read."""
        for commit in self.repo("rev-list", f"-{MOST_TRIED}", tip, "--", name).split():
            with contextlib.suppress(_Unreadable):
                blobs = self._listed(name, commit)
                self._apply(name, None, blobs)
                handoffs = {p: b for p, b in blobs.items() if b and p.startswith("handoffs/")}
                contents = self.repo.reader.contents(list(handoffs.values()))
                for path, data in zip(handoffs, contents, strict=True):
                    self._parse(Account, data, path)
                return commit
        return None

    def files(self, name: str, folder: str) -> list[str]:
        """The paths below one of a mission's folders, such as `artifacts`."""
        tip = self.tip()
        there = tip and self.repo.reader.ids(f"{tip}:{name}/{folder}")[0]
        return list(self._listed(f"{name}/{folder}", tip)) if tip and there else []

    def read(self, name: str, paths: list[str]) -> list[bytes | None]:
        tip = self._loaded[name][0] if name in self._loaded else self.tip()
        # Git searches a folder anew for each path that it is asked for.
        ids = self._listed(name, tip) if tip and len(paths) > WORTH_LISTING else {}
        return self.repo.reader.contents([ids.get(p) or f"{tip}:{name}/{p}" for p in paths])

    def accounts(self, name: str, attempts: list[tuple[str, str]]) -> list[Account]:
        """The handoff files of these attempts, each given as its feature and its task."""
        paths = [account_path(feature, task) for feature, task in attempts]
        try:
            return [
                self._parse(Account, data, f"{name}/{path}")
                for path, data in zip(paths, self.read(name, paths), strict=True)
                if data
            ]
        except _Unreadable as error:
            raise self._damaged(name, self.tip() or self.ref, error) from None


def _rewires(earlier: Mission | None, document: Document) -> bool:
    if not isinstance(document, Feature):
        return False
    old = earlier.features.get(document.id) if earlier else None
    return old is None or (old.needs, old.position) != (document.needs, document.position)
