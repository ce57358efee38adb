"""GBNF grammars for a small model's answers. Every repetition is bounded, so each answer ends.

A list may end in a line break. Denied one at its bound, the model pads the last line instead.
"""

import json
from collections.abc import Iterable, Sequence

from ....stacks.webapp.blueprint import Field

_WORD = "word ::= [A-Za-zÀ-ÿ0-9&] [A-Za-zÀ-ÿ0-9',/-]{0,23}"
LONGEST_VALUE = 110
_TEXT = rf'''text ::= "\"" [A-ZÀ-Þ0-9] [A-Za-zÀ-ÿ0-9 .,:&'/-]{{1,{LONGEST_VALUE - 1}}} "\""'''
_TABLE_NAME = "[A-Z] [a-zà-ÿ]{1,15} ([A-Z] [a-zà-ÿ]{1,15}){0,2}"
# No field is a password: accounts are built in, and the model would repeat it to the bound.
_FIELDS = r"""
fields ::= field (", " field){2,7}
field ::= start ("_" [a-zà-ÿ] rest){0,2} " " type
start ::= ([a-oq-zà-ÿ] | "p" [b-zà-ÿ] | "pa" [a-rt-z] | "pas" [a-rt-z] | pass) rest
pass ::= "pass" ([aei] | "po")
rest ::= [a-zà-ÿ]{0,14}
type ::= "long"? "text" | "int" | "float" | "money" | "bool" | "date" "time"? | "ref" | enum
enum ::= "enum(" option ("|" option){1,5} ")"
option ::= [A-Za-zÀ-ÿ0-9] [A-Za-zÀ-ÿ0-9 _-]{0,19}
"""

TITLE = rf"""
root ::= "Name: " [A-Z0-9] word (" " word){{0,6}} "\nTagline: " [A-Z] word (" " word){{2,27}} "."
{_WORD}
"""


def tables(most: int) -> str:
    """One table a line: `Hive: name text, apiary ref, status enum(active|empty)`."""
    return rf"""
root ::= table ("\n" table){{0,{most - 1}}} "\n"?
table ::= {_TABLE_NAME} ": " fields
{_FIELDS}"""


def table(names: Iterable[str]) -> str:
    """One table, which has one of these names."""
    choice = " | ".join(_literal(name.title().replace(" ", "")) for name in names)
    return f'root ::= ({choice}) ": " fields{_FIELDS}'


def table_under(parents: Iterable[str]) -> str:
    """One table of any name, whose first field refers to one of these."""
    choice = " | ".join(_literal(parent.lower().replace(" ", "_")) for parent in parents)
    return f'root ::= {_TABLE_NAME} ": " ({choice}) " ref, " fields{_FIELDS}'


def features(most: int) -> str:
    return rf"""
root ::= feature ("\n" feature){{0,{most - 1}}} "\n"?
feature ::= "- " [A-Z] [a-z]{{1,15}} (" " word){{1,27}} "."?
{_WORD}
"""


def values(count: int) -> str:
    return f'root ::= text (", " text){{{count - 1}}}\n{_TEXT}'


def rows(count: int, columns: Sequence[Field]) -> str:
    """CSV. Without its line of headings, the model packs a whole row into the first value."""
    headings = ", ".join(f'"{column.name.lower()}"' for column in columns)
    row = ' ", " '.join("number" if column.type == "money" else "text" for column in columns)
    return rf"""
root ::= {_literal(headings)} ("\n" row){{{count}}}
row ::= {row}
{_TEXT}
number ::= [1-9] [0-9]{{0,6}} ("." [0-9]{{1,2}})?
"""


def one_of(answers: Iterable[str], lead: str = "") -> str:
    """`lead` starts the sentence that an answer ends, which steadies a small model."""
    return f"root ::= {_literal(lead)} ({' | '.join(map(_literal, answers))})"


def screen(kinds: Iterable[str]) -> str:
    """`a calendar of dance lessons`"""
    choice = " | ".join(map(_literal, kinds))
    return f'root ::= "a " ({choice}) " of " noun (" " noun)?\nnoun ::= [a-zà-ÿ]{{3,16}}'


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
