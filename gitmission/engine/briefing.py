"""Turn a feature into a job: the commit that its agent starts from, and all that it is told."""

from dataclasses import dataclass
from typing import Any

from gitmission.engine.prompts import Prompts
from gitmission.git import commits, history
from gitmission.git.record import Record
from gitmission.git.repo import Repo
from gitmission.model.mission import Mission
from gitmission.model.names import work_branch
from gitmission.model.record import Account, Feature
from gitmission.model.text import clip
from gitmission.model.triage import MAX_STEPS
from gitmission.rules import prompt_context
from gitmission.rules.steering import agent_may_dismiss
from gitmission.rules.triage import LooseEnds
from gitmission.rules.validation import Assignment

MAX_DIFF = 60_000


@dataclass(frozen=True)
class Briefer:
    """Each method returns fields of an `AgentJob`."""

    repo: Repo
    record: Record
    prompts: Prompts

    def worker(self, mission: Mission, feature: Feature, tip: str) -> dict[str, Any]:
        branch = work_branch(mission.id, feature.id)
        base, conflicts = self._merged(tip, feature.merges)
        start = base
        earlier = self.repo.branch_tip(branch)
        if earlier:
            start, more = self._merged(earlier, tip)
            conflicts = sorted({*conflicts, *more})
        raced = conflicts or feature.contested
        builds_on = prompt_context.builds_on(mission, feature)
        told = self._told(
            "worker",
            mission,
            feature,
            assertions=mission.assertions_of(feature),
            builds_on=builds_on,
            suggestions=self._suggestions(mission, builds_on[: prompt_context.NEAREST]),
            findings=[item for item in mission.open_items() if item.fix == feature.id],
            earlier_work=bool(earlier),
            conflicts=conflicts,
            rivals=self._rivals(mission, earlier, tip, conflicts) if raced else [],
        )
        return told | {"base": base, "start": start, "branch": branch, "conflicts": conflicts}

    def validator(self, mission: Mission, feature: Feature, given: Assignment) -> dict[str, Any]:
        built = prompt_context.under_review(mission, given.subjects)
        attempts = [(f.id, f.attempts[-1].task) for f in built[: prompt_context.MOST] if f.attempts]
        shas = [subject for subject in given.subjects if subject not in mission.features]
        told = self._told(
            feature.kind,
            mission,
            feature,
            assertions=given.assertions,
            built=built,
            claims={a.feature: a.handoff for a in self.record.accounts(mission.id, attempts)},
            commits=shas,
            diff=self._diff(shas) if feature.kind == "scrutiny" else "",
            findings=prompt_context.earlier_findings(mission, feature),
            planned=prompt_context.still_planned(mission),
        )
        told["files"] |= {
            "commits.txt": "".join(f"{sha}\n" for sha in shas),
            "features.md": "".join(f"## {f.id}\n{f.description}\n\n{f.summary}\n\n" for f in built),
        }
        ids = [assertion.id for assertion in given.assertions]
        return told | {"base": given.commit, "assertions": ids}

    def triage(self, mission: Mission, ends: LooseEnds, tip: str) -> dict[str, Any]:
        files, values = self._shared(mission)
        last = [(feature.id, feature.attempts[-1].task) for feature in ends.failed]
        prompt = self.prompts.render(
            "triage",
            **values,
            milestone=ends.milestone,
            items=ends.items,
            dismissable=list(filter(agent_may_dismiss, ends.items)),
            failed=ends.failed,
            branches={name: work_branch(mission.id, name) for name, _ in last},
            accounts={a.feature: a for a in self.record.accounts(mission.id, last)},
            planned=prompt_context.still_planned(mission),
            most_steps=MAX_STEPS,
        )
        return {"role": "planner", "prompt": prompt, "files": files, "base": tip}

    def artifacts(self, mission: Mission) -> dict[str, str]:
        paths = [f"artifacts/{name}" for name in self.record.files(mission.id, "artifacts")]
        contents = self.record.read(mission.id, paths)
        return {
            path: data.decode(errors="surrogateescape")
            for path, data in zip(paths, contents, strict=True)
            if data is not None
        }

    def _shared(self, mission: Mission) -> tuple[dict[str, str], dict[str, Any]]:
        """The files that every agent of the mission is given, and the values for `_mission.md`."""
        files = self.artifacts(mission)
        values = {"mission": mission.head, "artifacts": list(files), "most": prompt_context.MOST}
        return files | {"goal.md": mission.head.goal}, values

    def _told(self, role: str, mission: Mission, feature: Feature, **values: Any) -> dict[str, Any]:
        files, shared = self._shared(mission)
        files["assertions.md"] = "".join(
            f"- {a.id}: {a.text}{f' (decided by `{a.run}`)' if a.run else ''}\n"
            for a in values["assertions"]
        )
        files["findings.md"] = "".join(
            f"- [{item.status}] {item.description}\n{item.detail}\n" for item in values["findings"]
        )
        values |= shared | {
            "role": role,
            "feature": feature,
            "lessons": prompt_context.lessons(mission, feature),
            "setback": self._last_setback(mission, feature),
        }
        return {
            "role": role,
            "prompt": self.prompts.render(role, **values),
            "correction": self.prompts.render("correction", **values),
            "files": files,
        }

    def _suggestions(self, mission: Mission, features: list[Feature]) -> list[str]:
        """They open no item, so only the handoffs have them."""
        last = [(f.id, f.attempts[-1].task) for f in features if f.attempts]
        handoffs = [a.handoff for a in self.record.accounts(mission.id, last) if a.handoff]
        return [i.description for h in handoffs for i in h.issues if i.severity == "suggestion"]

    def _last_setback(self, mission: Mission, feature: Feature) -> Account | None:
        ended = [a for a in feature.attempts if a.result not in ("stopped", "unavailable")]
        if not ended or ended[-1].result not in ("failed", "raced"):
            return None
        return next(iter(self.record.accounts(mission.id, [(feature.id, ended[-1].task)])), None)

    def _merged(self, ours: str, theirs: str | None) -> tuple[str, list[str]]:
        """A commit with both, conflict markers and all: an agent needs no merge in progress."""
        if theirs is None or self.repo.is_ancestor(theirs, ours):
            return ours, []
        if self.repo.is_ancestor(ours, theirs):
            return theirs, []
        merged = commits.merge(self.repo, ours, theirs)
        message = f"Bring in {theirs[:8]}\n"
        return commits.commit(self.repo, merged.tree, [ours, theirs], message), merged.conflicts

    def _rivals(
        self, mission: Mission, earlier: str | None, tip: str, paths: list[str]
    ) -> list[Feature]:
        """The features that landed since its earlier work; where files clash, those on them."""
        if not earlier:
            return []
        landed = history.changing(self.repo, earlier, tip, paths, first_parent=True)
        return prompt_context.under_review(mission, landed)

    def _diff(self, shas: list[str]) -> str:
        return (
            clip(history.patches(self.repo, shas[: prompt_context.MOST]), MAX_DIFF) if shas else ""
        )
