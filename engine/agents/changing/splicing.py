"""Takes definitions out of a file of tests, and puts edited and new ones back.

The rest of the file, with its comments, stays byte for byte.
"""

import ast
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ...core.python import lines_of
from ...stacks.acceptance import parse_tests
from ...stacks.plan import requirement_of


@dataclass(frozen=True)
class Piece:
    """A statement at the top of a file."""

    name: str
    node: ast.stmt
    lines: range
    text: str

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def tests(self) -> list[str]:
        """Itself, or those of a class."""
        nodes = self.node.body if isinstance(self.node, ast.ClassDef) else [self.node]
        functions = (n for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
        return [function.name for function in functions if function.name.startswith("test")]

    def is_for(self, needs: Collection[str]) -> bool:
        return any(requirement_of(test) in needs for test in self.tests)


def pieces_of(text: str) -> dict[str, Piece]:
    """A `ValueError` if it is not valid Python."""
    module = parse_tests(text)
    if not isinstance(module, ast.Module):
        raise ValueError(f"line {module.line}: {module.message}" if module.line else module.message)
    rows, pieces = lines_of(text), {}
    for node in module.body:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        lines = range(first - 1, node.end_lineno or first)
        code = "\n".join(row.rstrip("\r\n") for row in rows[lines.start : lines.stop])
        pieces[_name(node)] = Piece(_name(node), node, lines, code)
    return pieces


def joined(pieces: Iterable[Piece]) -> str:
    text = ""
    for piece in pieces:
        text += ("" if piece.is_import or not text else "\n\n") + f"{piece.text}\n"
    return text


def spliced(original: str, written: Iterable[Piece], dropped: Collection[str]) -> str:
    """`written` replace their namesakes, or are added. `dropped` are the names that were left out:
    an import among them goes only if nothing needs it any more."""
    old, new = pieces_of(original), {piece.name: piece for piece in written}
    gone = {name for name in dropped if name in old and name not in new}
    code = [p for name, p in (old | new).items() if not p.is_import and name not in gone]
    used = {n.id for piece in code for n in ast.walk(piece.node) if isinstance(n, ast.Name)}
    imports = [piece for name, piece in new.items() if piece.is_import and name not in old]
    offered = {name for piece in imports for name in _bound(piece.node)}
    gone = {name for name in gone if not (_bound(old[name].node) & used) - offered}
    bound = {n for name, piece in old.items() if name not in gone for n in _bound(piece.node)}

    rows = [f"{row}\n" if row[-1] not in "\r\n" else row for row in lines_of(original)]
    end = "\r\n" if "\r\n" in original else "\n"

    def ended(text: str) -> str:
        return f"{text}\n".replace("\n", end)

    for name, piece in old.items():
        if name in gone or (name in new and new[name].text != piece.text):
            start = piece.lines.start
            while name in gone and piece.tests and start and not rows[start - 1].strip():
                start -= 1
            rows[start : piece.lines.stop] = [""] * (piece.lines.stop - start)
            rows[start] = "" if name in gone else ended(new[name].text)
    lacking = [text for piece in imports if (text := _unbound(piece.node, bound))]
    heads = (p for p in old.values() if p.is_import or (p.name == "__doc__" and not p.lines.start))
    place = max((piece.lines.stop for piece in heads), default=0)
    rows[place:place] = map(ended, lacking)
    text = "".join(rows)
    for name, piece in new.items():
        if name not in old and not piece.is_import and name != "__doc__":
            text += ended(f"\n\n{piece.text}" if text else piece.text)
    return "\ufeff" * original.startswith("\ufeff") + text


def _name(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return ast.unparse(target)
        case ast.Expr(value=ast.Constant(value=str())):
            return "__doc__"
    return ast.unparse(node)


def _bound(node: ast.stmt) -> set[str]:
    names = node.names if isinstance(node, ast.Import | ast.ImportFrom) else ()
    return {_binding(alias) for alias in names}


def _binding(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _unbound(node: ast.stmt, bound: set[str]) -> str:
    """The import, without the names that the file has already. They join `bound`."""
    assert isinstance(node, ast.Import | ast.ImportFrom)
    names = [alias for alias in node.names if "." in alias.name or _binding(alias) not in bound]
    bound.update(map(_binding, names))
    if not names:
        return ""
    if isinstance(node, ast.Import):
        return ast.unparse(ast.Import(names))
    return ast.unparse(ast.ImportFrom(node.module, names, node.level))
