"""Builds a blueprint from the design role's file, which is called a sketch.

The blueprint grows one part at a time and is valid after each. So a faulty part gets a finding of
its own, and can be left out alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ....stacks.webapp.blueprint import Blueprint
from ..growing import changed
from ..mend.assemble import tell_renames
from ..product import MAX_LISTED, Product
from .custom import add_actions, add_rules
from .entities import add_entities
from .forms import Sketch
from .outline import outline
from .pages import add_pages
from .progress import Progress
from .refinements import refine
from .requirements import add_requirements


@dataclass(frozen=True)
class Outcome:
    blueprint: Blueprint
    """Without the faulty parts, which it lists as not delivered."""
    findings: tuple[str, ...]
    """For the model."""
    mends: tuple[str, ...]
    """For the user."""


def build(data: Mapping[str, object], product: Product) -> Outcome:
    """Raises a `ValueError` if not even one entity can be used."""
    sketch = Sketch.model_validate(data)
    work = Progress()
    outline(work, sketch)
    refine(work, add_entities(work, sketch))
    add_actions(work, sketch)
    add_rules(work, sketch)
    add_pages(work, sketch)
    add_requirements(work, sketch, product)
    tell_renames(work.app, work.mends.append)
    listed = dict.fromkeys(filter(None, (*product.undelivered, *work.undelivered)))
    blueprint = changed(work.app, journey=product.journey, undelivered=list(listed)[:MAX_LISTED])
    return Outcome(blueprint, tuple(work.findings), tuple(dict.fromkeys(work.mends)))
