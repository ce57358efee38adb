"""Runs on three workers with separate homes, while workers, database and provider all fail.

The replies are replayed. Nine runs in ten are a site whose files are written in parallel, and the
tenth is a web app. It exits with 1 if a run is lost or stuck, pays twice, or doubles an event.
"""

import argparse
import itertools
import random
import signal
import sqlite3
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import SecretStr

from benchmarks import chaos_audit as audit
from benchmarks.fleet import Fleet, Member, fleet, wait_until
from benchmarks.results import Bar, Panel, add_results_option, publish
from engine.core.models import ModelChoice
from engine.runs import Request, Runs
from engine.store import line
from tests.sites import BRIEF
from tests.standins import MODEL, StandIn
from tests.standins.postgres import Postgres

FAULTS = ("kill", "pause", "database", "kill", "drain")
_SORTS = ("lost", "stuck", "paid_twice", "doubled")
_TARGET_SECONDS = 30
_STUCK_SECONDS = 180
"""With no run ending, and no new fault."""


@dataclass(frozen=True)
class Trial:
    runs: int = 200
    postgres: bool = True
    seed: int = 1
    workers: int = 3
    slots: int = 4
    latency: float = 2.0
    timeout: float = 15
    """The product's default. Pauses, outages and the calm between faults scale with it."""
    rounds: int | None = None
    """Of all faults, shuffled. None goes on for as long as runs are left."""


class Orphan(NamedTuple):
    fault: str
    at: float
    run_id: str
    attempt: int


@dataclass
class Storm:
    trial: Trial
    fleet: Fleet
    outage: Callable[[float], None]
    working: list[Member]
    done: Counter[str] = field(default_factory=Counter)
    orphans: list[Orphan] = field(default_factory=list)

    def blow(self) -> None:
        luck, trial = random.Random(self.trial.seed), self.trial
        for _ in range(trial.rounds) if trial.rounds else itertools.count():
            for fault in luck.sample(FAULTS, len(FAULTS)):
                time.sleep(luck.uniform(0.1, 0.8) * trial.timeout)
                if (victim := self._victim(luck)) is None:
                    return
                self._strike(fault, victim, luck)
                self.done[fault] += 1

    def active(self) -> list[line.Entry]:
        return line.entries(self.fleet.door._database)

    def _victim(self, luck: random.Random) -> Member | None:
        """One that holds a run. None if no run is left, or nobody takes any."""
        order, deadline = luck.sample(self.working, len(self.working)), _in(_STUCK_SECONDS)
        while (active := self.active()) and time.monotonic() < deadline:
            busy = {entry.worker for entry in active}
            if victim := next((member for member in order if member.id in busy), None):
                return victim
            time.sleep(0.1)
        return None

    def _strike(self, fault: str, victim: Member, luck: random.Random) -> None:
        if fault == "database":
            self.outage(luck.uniform(0.1, 0.6) * self.trial.timeout)
            return
        sent = {"kill": signal.SIGKILL, "pause": signal.SIGSTOP, "drain": signal.SIGTERM}[fault]
        held = [entry for entry in self.active() if entry.worker == victim.id]
        victim.process.send_signal(sent)
        self.orphans += [Orphan(fault, time.time(), entry.id, entry.attempt) for entry in held]
        if fault == "pause":
            time.sleep(luck.uniform(1.3, 1.8) * self.trial.timeout)
            victim.process.send_signal(signal.SIGCONT)
        else:
            self.working[self.working.index(victim)] = _recruit(self.fleet).ready()


def weather(trial: Trial, folder: Path) -> dict[str, Any]:
    provider = audit.Provider(trial.seed)
    with ExitStack() as held:
        url, outage = held.enter_context(_database(trial, folder))
        model = held.enter_context(StandIn(provider))
        workers = held.enter_context(fleet(folder, url, slots=trial.slots, timeout=trial.timeout))
        storm = Storm(trial, workers, outage, [_recruit(workers) for _ in range(trial.workers)])
        kinds = ["webapp" if n % 10 == 9 else "site" for n in range(trial.runs)]
        calm = {kind: _submit(workers.door, model, kind, None) for kind in set(kinds)}
        for member in storm.working:
            member.ready()
        wait_until(lambda: not storm.active())
        model.latency, began = trial.latency, time.monotonic()
        tickets = [_submit(workers.door, model, kind, n) for n, kind in enumerate(kinds)]
        storm.blow()
        _await_the_rest(storm)
        seconds = time.monotonic() - began
        usual = {kind: _record(*ticket) for kind, ticket in calm.items()}
        records = [_record(*ticket) for ticket in tickets]
        faulty = [m.log.name for m in workers.members if "fault of its own" in m.log.read_text()]
    found = [
        (sort, f"{record.run.id}: {sentence}")
        for kind, record in zip(kinds, records, strict=True)
        for sort, sentence in audit.problems(
            record, usual[kind], provider.answered.get(record.key, [])
        )
    ]
    found += [("lost", f"{name} tells of a fault") for name in faulty]
    answered = sum(len(provider.answered.get(record.key, [])) for record in records)
    charged = sum(record.run.usage.calls for record in records)
    return {
        "store": "PostgreSQL" if trial.postgres else "SQLite",
        "seed": trial.seed,
        "runs": len(records),
        "finished": sum(record.run.finished for record in records),
        "seconds": round(seconds),
        "faults": dict(storm.done) | {f"http_{s}": n for s, n in provider.failures.items()},
        "interrupted_runs": sum(record.run.attempt > 1 for record in records),
        **{sort: sum(each == sort for each, _ in found) for sort in _SORTS},
        "calls_stored": charged,
        "calls_lost_in_flight": answered - charged,
        "take_over_seconds": _take_overs(storm.orphans, records),
        "problems": [sentence for _, sentence in found],
    }


@contextmanager
def _database(trial: Trial, folder: Path) -> Iterator[tuple[str, Callable[[float], None]]]:
    """Its URL, and what takes it away for so many seconds."""
    if trial.postgres:
        crashes = itertools.cycle((True, False))
        with Postgres() as server:
            yield server.new_database(), lambda down: server.restart(down=down, crash=next(crashes))
        return

    def lock(seconds: float) -> None:
        with closing(sqlite3.connect(folder / "store.sqlite3", timeout=60)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            time.sleep(seconds)

    yield f"sqlite:///{folder / 'store.sqlite3'}", lock


def _recruit(workers: Fleet) -> Member:
    # Too short for most runs, so that a drain hands some over.
    return workers.add(REPOWRIGHT_DRAIN_SECONDS="2")


def _submit(door: Runs, model: StandIn, kind: str, number: int | None) -> tuple[Runs, str, str]:
    """Each is another person's, so that all have the same name and the same files."""
    key = audit.key_of(kind, number)
    person = door.acting_for(f"person-{kind}-{number}")
    choice = ModelChoice(provider="compatible", model=MODEL, base_url=model.base_url())
    brief = BRIEF if kind == "site" else "a reading list"
    return (
        person,
        key,
        person.start(Request(brief, kind=kind, choice=choice, key=SecretStr(key))).id,
    )


def _record(person: Runs, key: str, run_id: str) -> audit.Record:
    run, latest = person.run(run_id), person.view(run_id).revision
    paths = person.paths(run.revision_id) if run.revision_id else []
    return audit.Record(key, run, person.events(run_id), paths, latest.number if latest else 0)


def _await_the_rest(storm: Storm) -> None:
    with suppress(TimeoutError):
        while left := len(storm.active()):
            wait_until(lambda: len(storm.active()) < left, _STUCK_SECONDS)


def _take_overs(orphans: list[Orphan], records: list[audit.Record]) -> dict[str, Any]:
    """From the fault until the run is back in the line, and until it works again."""
    events = {record.run.id: record.events for record in records}
    seconds: dict[str, list[float]] = {}
    # An attempt that outlived one fault was ended by a later one.
    for orphan in {(each.run_id, each.attempt): each for each in orphans}.values():
        states = [event for event in events[orphan.run_id] if event.kind == "state"]
        # Each attempt after the first begins by being queued.
        for back in [e for e in states if e.data["state"] == "queued"][orphan.attempt - 1 :][:1]:
            going = [e for e in states if e.number > back.number and e.data["state"] == "running"]
            for what, event in zip(("in_line", "working"), (back, *going), strict=False):
                waited = event.at.timestamp() - orphan.at
                seconds.setdefault(f"{orphan.fault}_to_{what}", []).append(waited)
    return {
        name: {
            "runs": len(all_),
            "median": round(statistics.median(all_), 1),
            "most": round(max(all_), 1),
        }
        for name, all_ in sorted(seconds.items())
    }


def _in(seconds: float) -> float:
    return time.monotonic() + seconds


def _panels(result: dict[str, Any]) -> list[Panel]:
    waits = [
        Bar(f"{fault}, {label}", times[figure], f"{times[figure]} s")
        for fault in ("kill", "pause", "drain")
        if (times := result["take_over_seconds"].get(f"{fault}_to_working"))
        for figure, label in (("median", "median"), ("most", "worst"))
    ]
    counts = [Bar(name.replace("_", " "), result[name]) for name in ("finished", *_SORTS)]
    target = Bar("target", _TARGET_SECONDS, f"{_TARGET_SECONDS} s")
    return [
        Panel("From a fault until the run works again", [*waits, target]),
        Panel("Runs", counts, result["runs"]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sqlite", action="store_true", help="locked, in place of a restart")
    parser.add_argument("--runs", type=int, help="200, or 30 on SQLite")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder for the workers' homes and logs")
    add_results_option(parser, "chaos")
    given = parser.parse_args()
    runs = given.runs or (30 if given.sqlite else 200)
    # Few runs must last through every fault too.
    slots, latency = (4, 2.0) if runs > 100 else (2, 4.0)
    trial = Trial(runs, not given.sqlite, given.seed, slots=slots, latency=latency)
    with tempfile.TemporaryDirectory(prefix="repowright-benchmark-") as scratch:
        if given.keep:
            given.keep.mkdir()
        result = weather(trial, (given.keep or Path(scratch)).resolve())
    if missed := set(FAULTS) - set(result["faults"]):
        result["problems"].append(f"The runs ended before these faults: {sorted(missed)}")
    output = given.results
    if given.sqlite and output == parser.get_default("results"):
        output = output.with_stem("chaos-sqlite")
    publish(output, result, f"{runs} runs under faults, on {result['store']}", _panels(result))
    sys.exit(bool(result["problems"]))


if __name__ == "__main__":
    main()
