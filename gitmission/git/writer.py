"""Write events to the record branch: one commit each, atomic under any number of writers."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gitmission.errors import BadInput, GitFailed, Refused
from gitmission.git import commits, plumbing
from gitmission.git.commits import Move
from gitmission.git.record import FORMAT_FILE, Record
from gitmission.git.repo import Repo
from gitmission.local import runs
from gitmission.local.locks import Lock
from gitmission.model import yamlio
from gitmission.model.mission import Event, Mission
from gitmission.model.record import FORMAT, Document, Feature, Head
from gitmission.model.text import one_line

if TYPE_CHECKING:
    from gitmission.rules.secrets import Mask

MAX_TRAILERS = 50


class BranchMoved(GitFailed):
    """A ref that was to move with the event is no longer where it was expected."""


class CheckedOut(Refused):
    """A branch that was to move is checked out."""


class Writer(Record):
    def __init__(self, repo: Repo, make_mask: Callable[[], "Mask"]) -> None:
        super().__init__(repo)
        self._make_mask = make_mask

    @cached_property
    def mask(self) -> "Mask":
        return self._make_mask()

    def lock(self) -> Lock:
        return Lock(self.repo.local / "record.lock")

    def create(self, head: Head, event: Event, moves: Sequence[Move] = ()) -> Mission:
        def nothing_yet(tip: str | None) -> Mission:
            if taken := [name for name in self.folders(tip) if name.lower() == head.id.lower()]:
                raise BadInput(
                    f"There is a mission {taken[0]} already.",
                    f"Give the plan another 'id:', or change that one: git mission edit {taken[0]}",
                )
            return Mission(head=head)

        nothing_yet(self.tip())  # or its branch would be refused first, in vaguer words
        return self._write(nothing_yet, lambda _: event, moves)

    def update(
        self, name: str, decide: Callable[[Mission], Event | None], moves: Sequence[Move] = ()
    ) -> Mission:
        """Record what `decide` makes of the mission as it stands, and make `moves` with it.

        `decide` may be called again, if something that takes no lock moves the branch meanwhile.
        """
        return self._write(lambda tip: self.load(name, tip), decide, moves)

    def _write(
        self,
        read: Callable[[str | None], Mission],
        decide: Callable[[Mission], Event | None],
        moves: Sequence[Move],
    ) -> Mission:
        with self.lock():
            while True:
                old = self.writable_tip(moves)
                mission = read(old)
                if (event := decide(mission)) is None:
                    return mission
                new, documents = self._commit(old, mission.id, event)
                try:
                    commits.move(self.repo, [Move(self.ref, new, old), *moves], mission.id)
                except GitFailed:
                    if self.writable_tip(moves) == old:
                        raise
                    continue
                removed = [path for path, data in event.files.items() if data is None]
                mission = mission.after(documents, removed)
                self.remember(new, mission)
                runs.ring(self.repo.local)
                return mission

    def writable_tip(self, moves: Sequence[Move] = ()) -> str | None:
        """Moving a branch under a checkout would leave the reverse change staged there."""
        refs = self.repo.refs(self.ref, *(move.ref for move in moves))
        for name in self.ref, *(move.ref for move in moves):
            if name in refs and (place := refs[name].checked_out_in):
                raise CheckedOut(
                    f"{name.removeprefix('refs/heads/')} is checked out in {place}, "
                    "so it cannot be moved.",
                    "Leave it with `git switch -` there, then run the command again.",
                )
        for ref, _, old in moves:
            if (refs[ref].commit if ref in refs else None) != old:
                raise BranchMoved(f"{ref} has moved or exists already.", "Run the command again.")
        return refs[self.ref].commit if self.ref in refs else None

    def _commit(self, old: str | None, name: str, event: Event) -> tuple[str, list[Document]]:
        files = {f"{name}/{path}": data for path, data in event.files.items()}
        documents: list[Document] = []
        for document in event.documents:
            masked, files[f"{name}/{document.path}"] = self.encoded(document)
            documents.append(masked)
        if old is None:
            files[FORMAT_FILE] = yamlio.dump({"version": FORMAT})
        concerned = [d.id for d in documents if isinstance(d, Feature)] + event.features
        trailers = [f"Feature: {f}\n" for f in dict.fromkeys(concerned)]
        if len(trailers) > MAX_TRAILERS:
            trailers = []
        message = f"{name}: {one_line(self.mask(event.subject), 160)}\n\n{''.join(trailers)}"
        return self.commit_files([old] if old else [], files, message.strip() + "\n"), documents

    def encoded(self, document: Document) -> tuple[Document, bytes]:
        """The document with its secrets hidden, and its file."""
        tree = document.model_dump(mode="json", exclude_defaults=True, context=self.mask)
        masked = type(document).model_validate(tree)
        if status := getattr(document, "status", None):  # a reviewer looks for it
            tree = {"id": tree["id"], "status": status} | tree
        return masked, yamlio.dump(tree)

    def commit_files(self, parents: list[str], files: dict[str, bytes | None], message: str) -> str:
        """A commit on no branch: the first parent's tree with these changes."""

        def data(content: bytes) -> bytes:
            return b"data %d\n%s\n" % (len(content), content)

        who = f"{commits.author(self.repo)} {int(time.time())} {time.strftime('%z')}"
        stream = [f"commit refs/mission-tmp\nmark :1\ncommitter {who}\n".encode()]
        stream.append(data(message.encode()))
        stream += [f"{'merge' if n else 'from'} {p}\n".encode() for n, p in enumerate(parents)]
        for path, content in files.items():
            if content is None:
                stream.append(f"D {path}\n".encode())
            else:
                stream += [f"M 100644 inline {path}\n".encode(), data(content)]
        stream.append(b"\nget-mark :1\nreset refs/mission-tmp\ndone\n")
        new = self.repo(
            *plumbing.DURABLE, "fast-import", "--quiet", "--done", stdin=b"".join(stream)
        )
        if self.repo.enabled("commit.gpgsign"):
            return commits.commit(self.repo, f"{new}^{{tree}}", parents, message, shared=True)
        return new
