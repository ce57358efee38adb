"""GBNF grammars for a small model's answers. Every repetition is bounded, so each answer ends."""

import json
from collections.abc import Iterable

_TABLE_NAME = "name ::= [A-Z] [a-z]{1,15} ([A-Z] [a-z]{1,15}){0,2}"

OUTLINE = rf"""
root ::= "Title: " title ("\n- " [A-Z] word (" " word){{1,8}} " => " (name | "none")){{2,8}}
title ::= [A-Z0-9] word (" " word){{0,3}}
word ::= [A-Za-z0-9] [A-Za-z0-9',/&-]{{0,17}}
{_TABLE_NAME}
"""

TABLES = rf"""
root ::= table ("\n" table){{0,6}}
table ::= name " (" ("public" | "members" | "private") "): " field (", " field){{2,8}}
field ::= word ("_" word){{0,2}} " " type
type ::= "long"? "text" | "int" | "float" | "money" | "bool" | "date" "time"? | "ref" | enum
enum ::= "enum(" option ("|" option){{1,5}} ")"
option ::= [A-Za-z0-9] [A-Za-z0-9 _-]{{0,19}}
word ::= [a-z]{{1,15}}
{_TABLE_NAME}
"""


def one_of(answers: Iterable[str]) -> str:
    return "root ::= " + " | ".join(map(json.dumps, answers))
