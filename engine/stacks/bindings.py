"""The names and fixtures that a test file uses, but that nothing gives it."""

import ast
import builtins
import re
from collections.abc import Collection, Iterator, Mapping

Problem = tuple[int, str]
"""A line, and what is wrong there."""


def unbound_names(
    module: ast.Module, fixtures: Collection[str], hints: Mapping[str, str]
) -> Iterator[Problem]:
    """Those that the file uses and binds nowhere, which is how a forgotten import shows."""
    bound = {*dir(builtins), "__file__"}
    for node in ast.walk(module):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                bound.add(name)
            case ast.alias(name=imported, asname=alias):
                bound.add(alias or imported.partition(".")[0])
            case _:
                bound.add(str(getattr(node, "name", "")))
    for node in ast.walk(module):
        if isinstance(node, ast.Name) and node.id not in bound and "*" not in bound:
            bound.add(node.id)
            hint = hints.get(node.id, "Import or define it.")
            if node.id in fixtures:
                hint = "It is a fixture, so add it to the test's parameters."
            yield node.lineno, f"{node.id} is not defined. {hint}"


def unknown_fixtures(
    module: ast.Module, fixtures: Collection[str], provided: Collection[str], offered: str
) -> Iterator[Problem]:
    """The file may not define one of `provided` anew. `offered` says which there are."""
    functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]
    # Parameters and renamed fixtures are named in strings.
    texts = (n.value for n in ast.walk(module) if isinstance(n, ast.Constant))
    known = {word for text in texts if isinstance(text, str) for word in re.findall(r"\w+", text)}
    own = {*fixtures, *(function.name for function in functions)}
    for function in functions:
        needed = function.args.args[: len(function.args.args) - len(function.args.defaults)]
        if function.name in provided and function.decorator_list:
            yield function.lineno, f"The fixture {function.name} is provided. Do not define it."
        for name in (argument.arg for argument in needed if function.name.startswith("test")):
            if name not in own and not (function.decorator_list and name in known):
                yield function.lineno, f"There is no fixture {name}. {offered}"
