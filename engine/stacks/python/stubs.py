"""Finds functions that were left unwritten.

In a planned project an empty body is a stub unless it has a reason to be empty. In anyone
else's it is taken for a deliberate hook unless something shows that it is not.
"""

import ast
import re
from collections.abc import Iterable, Mapping

from ...core.report import Finding
from .imports import guarded_lines
from .syntax import Function, defined, last_name, parsed, text_of

_UNFINISHED = re.compile(
    r"\b(TODO|FIXME)\b|(?i:not (yet implemented|implemented yet)|to be (implemented|written)"
    r"|implement (me|this|later)\b|(code|logic|implementation) (goes )?here|#\s*(todo|placeholder))"
)
_DECLARES = re.compile(r"abstract|overload|dispatch|hookspec|^(group|callback)$")
_HOOK = re.compile(
    r"^__\w+__$|^(on|pre|post|before|after|pytest)_|no_?op|hook|callback|nothing|ignore|dummy"
    r"|^(close|flush|log_\w+|set_?up|tear_?down|downgrade)$",
    re.IGNORECASE,
)
_STAND_IN = re.compile(r"Null|No[Oo]p|Fake|Dummy|Silent|Quiet|Mock")


def stubs_in(
    paths: Iterable[str], sources: Mapping[str, bytes], *, ours: bool, to_come: str = ""
) -> list[Finding]:
    """`sources` is the whole project's code, which shows what is subclassed and called.

    `to_come` describes the files that are not written yet.
    """
    nodes = [n for data in sources.values() if (m := parsed(data)) for n in ast.walk(m)]
    bases = {last_name(b) for n in nodes if isinstance(n, ast.ClassDef) for b in n.bases}
    bases |= set(re.findall(r"class \w+\((?:\w+\.)*(\w+)", to_come))
    called = {last_name(node) for node in nodes if isinstance(node, ast.Call)}
    findings = []
    for path in paths:
        if (module := parsed(sources[path])) is None:
            continue
        lines, guarded = text_of(sources[path]).split("\n"), guarded_lines(module)
        for name, node, scope in defined(module):
            if isinstance(node, ast.ClassDef) or not (body := _emptiness(node)):
                continue
            if node.lineno in guarded or _only_declares(node, scope):
                continue
            said = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            if isinstance(scope, ast.ClassDef) and scope.name in bases:
                stub = False
            elif _UNFINISHED.search(said if ours else _without_prose(node, said)):
                # Others leave such notes beside an override that is right as it is.
                overrides = isinstance(scope, ast.ClassDef) and bool(scope.bases)
                stub = ours or not overrides or "implement" in said.lower()
            elif body == "constant" or _HOOK.search(node.name):
                stub = False
            elif ours:
                stub = _is_ours_a_stub(node, scope, body, said, called)
            else:
                stub = _is_theirs_a_stub(node, scope, body, said, called)
            if stub:
                message = f"`{name}` is a stub: its body does nothing. Write it, or remove it."
                findings.append(Finding(path=path, line=node.lineno, message=message))
    return findings


def _without_prose(function: Function, said: str) -> str:
    """A hook's docstring may well ask its reader to implement it."""
    docstring = ast.get_docstring(function, clean=False) or ""
    return said if "TODO" in docstring else said.replace(docstring, "", 1)


def _emptiness(function: Function) -> str | None:
    body = [
        node
        for node in function.body
        if not isinstance(node, ast.Pass)
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
    match body:
        case []:
            return "empty"
        case [ast.Raise(exc=ast.expr() as error)] if last_name(error) == "NotImplementedError":
            return "raises"
        case [ast.Return(None | ast.Constant() | ast.List([]) | ast.Dict([]) | ast.Tuple([]))]:
            return "constant"
    return None


def _only_declares(function: Function, scope: ast.AST) -> bool:
    if any(_DECLARES.search(last_name(decorator)) for decorator in function.decorator_list):
        return True
    return isinstance(scope, ast.ClassDef) and bool(
        {last_name(base) for base in scope.bases} & {"Protocol", "ABC", "Interface"}
        or _STAND_IN.search(scope.name)
    )


def _promises_a_value(function: Function) -> bool:
    told = ast.unparse(function.returns) if function.returns else "None"
    return not re.search(r"None|Optional|Any|NoReturn|Never", told)


def _is_ours_a_stub(
    function: Function, scope: ast.AST, body: str, said: str, called: set[str]
) -> bool:
    if body == "raises" or _promises_a_value(function):
        return True
    # A method that only its library calls, and that says why it is empty, switches something off.
    overrides = isinstance(scope, ast.ClassDef) and scope.bases and function.name not in called
    return not (overrides and (ast.get_docstring(function) or "#" in said))


def _is_theirs_a_stub(
    function: Function, scope: ast.AST, body: str, said: str, called: set[str]
) -> bool:
    if function.decorator_list or function.name.startswith("_"):
        return False
    unexplained = not re.search(r"NotImplementedError\(\s*[^\s)]", said)
    plainly = unexplained if body == "raises" else _promises_a_value(function)
    if isinstance(scope, ast.ClassDef):
        alone = not scope.bases and not scope.keywords and scope.name in called
        return plainly and alone and body == "empty" and function.name in called
    silent = body == "empty" and not (ast.get_docstring(function) or "#" in said)
    # One that is defined under a condition stands in for the real one.
    always = isinstance(scope, ast.Module) and function in scope.body
    return always and (plainly or (silent and function.name in called))
