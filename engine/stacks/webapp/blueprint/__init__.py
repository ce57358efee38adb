"""The typed, versioned plan of a web app.

Names are what people read, in any language; `names.py` derives the identifiers. Ids never
change, so that a later rename can be told from a removal. Version 2 only adds keys, and each
of them defaults to what version 1 did.
"""

from .app import MAX_ENTITIES, Blueprint, Requirement, Theme
from .basics import CREATOR, USER, Colour, Grant, Id, Name, Sentence
from .custom import Action, Param, Rule, Service
from .data import (
    MAX_CHOICES,
    MAX_FIELDS,
    NUMERIC,
    Access,
    Entity,
    Field,
    FieldType,
    Permissions,
    Role,
    Transition,
    View,
)
from .pages import Block, Condition, Item, Page

__all__ = [
    "CREATOR",
    "MAX_CHOICES",
    "MAX_ENTITIES",
    "MAX_FIELDS",
    "NUMERIC",
    "USER",
    "Access",
    "Action",
    "Block",
    "Blueprint",
    "Colour",
    "Condition",
    "Entity",
    "Field",
    "FieldType",
    "Grant",
    "Id",
    "Item",
    "Name",
    "Page",
    "Param",
    "Permissions",
    "Requirement",
    "Role",
    "Rule",
    "Sentence",
    "Service",
    "Theme",
    "Transition",
    "View",
]
