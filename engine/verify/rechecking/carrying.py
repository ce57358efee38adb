"""Runs what is not spared, fills the gaps with the earlier results, and notes which those are."""

import posixpath
from collections.abc import Sequence
from typing import Any

from ...core.brief import Kind
from ...core.cancel import CancelToken
from ...core.events import Notify
from ...core.recheck import Recheck
from ...core.report import Check, Report
from ...core.settings import Settings
from ...core.tree import Tree
from ..checking import check_tree
from ..environment import check_environment
from ..spared import Spared
from .choosing import ON_PAGES, as_tested
from .reads import CONTAINERS


def recheck_tree(
    tree: Tree,
    earlier: Report,
    spared: Spared,
    *,
    settings: Settings,
    notify: Notify,
    cancel: CancelToken,
    kind: Kind,
    test: bool = True,
) -> Recheck:
    """The project and its environment, without what `choose` has spared."""
    given: dict[str, Any] = {"settings": settings, "notify": notify, "cancel": cancel}
    given |= {"test": test, "spared": spared}
    evidence = check_tree(tree, kind=kind, **given)
    found = carry(evidence.report, earlier, spared)
    aside, old = earlier.environment, earlier.environment.checks if earlier.environment else ()
    if old and all(check.name in spared.checks for check in old):
        carried = ["environment", *(check.name for check in old)]
    else:
        checked = check_environment(tree, found.assumed, pages=evidence.pages, **given)
        aside, carried = checked.aside if checked else None, []
        if aside and aside.checks:
            checks, carried = _filled(aside.checks, old, spared)
            aside = aside.model_copy(update={"checks": checks})
    assumed = found.assumed.model_copy(update={"environment": aside})
    return found.model_copy(update={"assumed": assumed, "carried": (*found.carried, *carried)})


def carry(fresh: Report, earlier: Report, spared: Spared) -> Recheck:
    """`fresh` comes from checks that left `spared` out. The environment is not yet in it."""
    checks, carried = _filled(fresh.checks, earlier.checks, spared)
    old = {need.id: need for need in earlier.requirements if as_tested(need.id) in spared.proofs}
    # Its tests may have run for another's sake, and what they found counts.
    kept = [n.id for n in fresh.requirements if n.id in old and n.status != "failed"]
    needs = tuple(old[need.id] if need.id in kept else need for need in fresh.requirements)
    containers = fresh.containers
    if containers is None and CONTAINERS.name in spared.checks:
        containers, carried = earlier.containers, [*carried, CONTAINERS.name]
    narrowed: dict[str, str] = {}
    if spared.only_screens:
        files = ", ".join(sorted(map(posixpath.basename, spared.only_screens)))
        narrowed |= dict.fromkeys(ON_PAGES, f"the pages of {files}")
    if spared.only_tests:
        narrowed["journey"] = "the tests that the edit can affect"
    changes = {"checks": checks, "requirements": needs, "containers": containers}
    return Recheck(
        assumed=fresh.model_copy(update=changes), carried=(*carried, *kept), narrowed=narrowed
    )


def _filled(
    fresh: Sequence[Check], earlier: Sequence[Check], spared: Spared
) -> tuple[tuple[Check, ...], list[str]]:
    """In the earlier order, and the names of those that are carried."""
    ran = {check.name: check for check in fresh}
    known = {check.name: check for check in earlier if check.name in {*ran, *spared.checks}}
    return tuple((known | ran).values()), [name for name in known if name not in ran]
