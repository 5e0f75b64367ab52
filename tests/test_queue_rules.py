"""The pure scheduler and queue, played through in every order of events."""

from hypothesis import given, settings
from hypothesis import strategies as st

from gitmission.model.handoff import Handoff
from gitmission.model.job import AgentResult, Work
from gitmission.model.mission import Mission
from gitmission.model.plan import Plan
from gitmission.model.record import Signature, Tip
from gitmission.model.settings import Settings
from gitmission.rules import building, plan, schedule
from gitmission.rules.building import Landing, Setback
from gitmission.rules.merge_queue import Queue

AT = "2027-01-01T00:00:00.000Z"
SETTINGS = Settings(limits={"attempts": 2})


@st.composite
def features(draw):
    """Each with its needs, the files that it changes, and how many of its builds are faulty."""
    drawn = {}
    for n in range(draw(st.integers(1, 10))):
        earlier = st.lists(st.sampled_from(list(drawn)), max_size=2) if drawn else st.just([])
        needs = draw(st.one_of(st.just([]), earlier, st.just([]), st.none()))
        files = frozenset({f"own{n}", *draw(st.lists(st.sampled_from("xyz"), max_size=2))})
        drawn[f"f{n}"] = needs, files, draw(st.sampled_from([0, 0, 0, 1, 2]))
    return drawn


class World:
    """Stands in for git and the agents. A tree is the list of the features that it holds."""

    def __init__(self, drawn, jobs):
        self.jobs = jobs
        self.files = {name: files for name, (_, files, _) in drawn.items()}
        self.faults = {name: faults for name, (_, _, faults) in drawn.items()}
        names = list(drawn)
        self.needs = {
            name: names[: names.index(name)] if needs is None else needs
            for name, (needs, _, _) in drawn.items()
        }
        specs = [{"id": n, "description": n, "needs": d[0]} for n, d in drawn.items()]
        by = Signature(author="me", at=AT)
        event = plan.creation(Plan(title="m", features=specs), SETTINGS, "main", "0", by)
        self.mission = Mission(head=event.documents[0]).after(event.documents)
        self.chains = schedule.chain_lengths(self.mission)
        self.queue, self.batch, self.landed, self.running = Queue(), [], [], []
        self.started_on, self.blamed = {}, dict.fromkeys(names, 0)

    def busy(self):
        return {*self.running, *self.queue.waiting}

    def start_what_can(self):
        ready = schedule.ready(self.mission, self.busy(), self.chains)
        for feature in ready:
            assert set(self.needs[feature.id]) <= set(self.landed), "started before its needs"
            assert feature.id not in {*self.busy(), *self.landed}
        in_play = self.queue.in_play(self.batch)
        free = [feature.id for feature in ready if in_play.isdisjoint(feature.contested)]
        for name in free[: self.jobs - len(self.running)]:
            self.running.append(name)
            self.started_on[name] = len(self.landed)
        if not self.batch:
            owners = [self.mission.features[name] for name in sorted(self.busy())]
            self.stack(self.queue.next_batch({p: f.id for f in owners for p in f.contested}))

    def stack(self, names):
        for name in names:
            if clash := self.clash(name, self.landed[self.started_on[name] :]):
                self.send_back(name, Setback("conflict", raced_on=clash))
                return None if self.batch else self.start_what_can()
            if not self.clash(name, self.batch):
                self.batch.append(name)
        return None

    def clash(self, name, others):
        return sorted({path for other in others for path in self.files[other] & self.files[name]})

    def agent_ends(self, name):
        self.running.remove(name)
        self.queue = self.queue.add(name, self.files[name])

    def check_ends(self):
        batch, self.batch = self.batch, []
        if not any(map(self.faulty, batch)):
            landings = [Landing(self.result(name), name) for name in batch]
            self.record(
                building.land(self.mission, landings, Tip(commit="", tree=""), SETTINGS, AT)
            )
            self.landed += batch
            self.queue = self.queue.without(batch)
            return
        self.queue = self.queue.failed(batch)
        for name in set(batch) - set(self.queue.waiting):
            assert self.faulty(name), "the innocent was blamed"
            self.blamed[name] += 1
            self.send_back(name, Setback("the check fails"))

    def faulty(self, name):
        return self.blamed[name] < self.faults[name]

    def send_back(self, name, setback):
        self.queue = self.queue.without([name])
        self.record(building.send_back(self.mission, self.result(name), setback, SETTINGS, AT))

    def result(self, name):
        return AgentResult(
            **dict.fromkeys(["task", "agent", "feature", "base"], name),
            started=AT,
            ended=AT,
            handoff=Handoff(outcome="success", summary="Done."),
            work=Work(commit=name, changes=dict.fromkeys(self.files[name], "M")),
        )

    def record(self, event):
        self.mission = self.mission.after(event.documents)


@settings(max_examples=200)
@given(features(), st.integers(1, 6), st.randoms(use_true_random=True))
def test_nothing_starts_before_its_needs_lands_twice_or_unchecked_or_starves(drawn, jobs, random):
    world = World(drawn, jobs)
    for _ in range(500):
        world.start_what_can()
        if not (events := [*world.running, *[None] * bool(world.batch)]):
            break
        if name := random.choice(events):
            world.agent_ends(name)
        else:
            world.check_ends()

    assert not world.busy(), "it never ended, or work was left in the queue"
    assert len(world.landed) == len(set(world.landed))
    for name, feature in world.mission.features.items():
        reached = set(world.needs[name]) <= set(world.landed)
        status = "pending" if not reached else "failed" if world.faults[name] == 2 else "done"
        assert (feature.status, name in world.landed) == (status, status == "done")
        assert feature.charged == world.blamed[name] + (status == "done"), "a race cost an attempt"


@given(st.integers(2, 64), st.data())
def test_the_culprit_of_a_batch_is_found_by_halving(size, data):
    names = [f"f{n}" for n in range(size)]
    culprit, queue, checks = data.draw(st.sampled_from(names)), Queue(), 0
    for name in names:
        queue = queue.add(name, frozenset([name]))
    while batch := queue.next_batch({}):
        checks += 1
        queue = queue.failed(batch) if culprit in batch else queue.without(batch)
    assert checks <= size.bit_length() + 3
