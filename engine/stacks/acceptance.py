"""What can be told of the acceptance tests without running them, and how one is marked."""

import ast
import json
import posixpath
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ..core.python import lines_of, parse_module
from ..core.report import Finding, RequirementResult
from .plan import ACCEPTANCE_PATH, Plan, requirement_of

Function = ast.FunctionDef | ast.AsyncFunctionDef

_EVASIONS = {"skip", "skipif", "xfail", "importorskip", "skipIf", "skipUnless", "expectedFailure"}
_READS = {"open", "read_text", "read_bytes"}
_CODE = (".py", ".js", ".mjs", ".tsx", ".css", ".html")
_CHECKING_CALL = re.compile(r"(^|\.)(raises|warns|fail|assert\w*)$|^expect\.(not_)?to_")
_MAX_REASON = 160


def parse_tests(text: str) -> ast.Module | Finding:
    """The file's syntax tree, or why it has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = parse_module(text.removeprefix("\ufeff"))
            compile(module, ACCEPTANCE_PATH, "exec", dont_inherit=True)
    except SyntaxError as error:
        return _finding(error.lineno, f"This is not valid Python: {error.msg}.")
    except (ValueError, RecursionError, MemoryError):
        return _finding(None, "This is not valid Python, or is nested too deeply.")
    return module


def function_of(test: str) -> str:
    """`test_r1_adds`, from an id such as `tests/test_x.py::TestSums::test_r1_adds[2-3]`."""
    return test.partition("[")[0].rpartition("::")[2]


def tests_by_requirement(text: str) -> dict[str, list[str]]:
    """The names of the test functions, by requirement id. Empty if the text does not parse."""
    module = parse_tests(text)
    tests: dict[str, list[str]] = {}
    for test in _tests(module) if isinstance(module, ast.Module) else ():
        if (need := requirement_of(test.name)) and test.name not in tests.setdefault(need, []):
            tests[need].append(test.name)
    return tests


def inspect_acceptance(text: str, plan: Plan) -> list[Finding]:
    """Why these tests could not prove the plan's requirements. For a file with no marks yet."""
    module = parse_tests(text)
    if isinstance(module, Finding):
        return [module]
    needs = [need.id for need in plan.requirements]
    return inspect_module(module, needs, [file.path for file in plan.files])


def inspect_module(
    module: ast.Module,
    needs: Sequence[str],
    paths: Iterable[str],
    *,
    journey: bool = False,
    checks: Collection[str] = (),
) -> list[Finding]:
    """`paths` are the project's files, and `checks` the helpers whose call is an assertion.

    With `journey`, there must also be a `test_journey`, which is for no requirement.
    """
    tested = {requirement_of(test.name) for test in _tests(module)}
    findings = [
        _finding(None, f"{need} has no test. Add a function test_{need.lower()}_… for it.")
        for need in needs
        if need not in tested
    ]
    if journey and not any(is_journey(test.name) for test in _tests(module)):
        message = "There is no test_journey. Add one that follows one user across the features."
        findings.append(_finding(None, message))
    findings += _faulty_tests(module, needs, journey, checks)
    findings += [*_evasions(module), *_source_reads(module, paths)]
    return list(dict.fromkeys(findings))


def is_journey(test_name: str) -> bool:
    return test_name == "test_journey" or test_name.startswith("test_journey_")


def without_tests(text: str, needs: Collection[str]) -> str:
    """Takes out the tests of these requirements."""
    module = parse_tests(text)
    if isinstance(module, Finding):
        return text
    lines = lines_of(text)
    for test in reversed(list(_tests(module))):
        if requirement_of(test.name) in needs:
            start = min(node.lineno for node in (test, *test.decorator_list)) - 1
            end = test.end_lineno or test.lineno
            while not test.col_offset and start and not lines[start - 1].strip():
                start -= 1
            # A class may not be left empty.
            indent = lines[test.lineno - 1][: test.col_offset]
            lines[start:end] = [f"{indent}pass\n"] if indent else []
    return "".join(lines)


def failing_tests(requirements: Iterable[RequirementResult]) -> dict[str, str]:
    """The `reasons` for `with_expected_failures`, from a report's requirements."""
    return {
        name: f"{need.id} is not met: {need.text}"
        for need in requirements
        for name in map(function_of, need.tests)
        if any(re.match(rf"(\w+::)*{re.escape(name)}[:\[]", f.message) for f in need.findings)
    }


def with_expected_failures(text: str, reasons: Mapping[str, str]) -> str:
    """Marks the named tests. They still run, and may pass once the code is mended."""
    module = parse_tests(text)
    if isinstance(module, Finding):
        return text
    by_function = {function_of(name): reason for name, reason in reasons.items()}
    marked = [
        test
        for test in _tests(module)
        if test.name in by_function
        and not any(_dotted(mark).endswith("mark.xfail") for mark in test.decorator_list)
    ]
    if not marked:
        return text
    lines = lines_of(text)
    end = "\r\n" if "\r\n" in text else "\n"
    for test in reversed(marked):
        words = " ".join(by_function[test.name].split())
        reason = "".join(filter(str.isprintable, words))[:_MAX_REASON]
        mark = f"@pytest.mark.xfail(reason={json.dumps(reason, ensure_ascii=False)})"
        lines.insert(test.lineno - 1, f"{lines[test.lineno - 1][: test.col_offset]}{mark}{end}")
    if not _imports_pytest(module, before=marked[0].lineno):
        lines.insert(_place_for_import(module), f"import pytest{end}")
    return "".join(lines)


def _imports_pytest(module: ast.Module, before: int) -> bool:
    imports = (n for n in module.body if isinstance(n, ast.Import) and n.lineno < before)
    return any(name.name == "pytest" and not name.asname for n in imports for name in n.names)


def _place_for_import(module: ast.Module) -> int:
    """After the docstring and the imports that open the file."""
    line = 0
    for node in module.body:
        docstring = node is module.body[0] and ast.get_docstring(module) is not None
        if not (docstring or isinstance(node, ast.Import | ast.ImportFrom)):
            break
        line = node.end_lineno or node.lineno
    return line


def _finding(line: int | None, message: str) -> Finding:
    return Finding(path=ACCEPTANCE_PATH, line=line, message=message)


def _tests(scope: ast.Module | ast.ClassDef) -> Iterator[Function]:
    for node in scope.body:
        if isinstance(node, ast.ClassDef) and (
            node.name.startswith("Test") or any("TestCase" in _dotted(b) for b in node.bases)
        ):
            yield from _tests(node)
        elif (
            isinstance(node, Function)
            and node.name.startswith("test")
            and not any(_dotted(mark).endswith("fixture") for mark in node.decorator_list)
        ):
            yield node


def _dotted(node: ast.expr) -> str:
    """`a.b.c`, for `a.b(1).c()` too."""
    names = []
    while isinstance(node, ast.Call | ast.Attribute):
        if isinstance(node, ast.Attribute):
            names.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(names)])


def _faulty_tests(
    module: ast.Module, known: Collection[str], journey: bool, checks: Collection[str]
) -> Iterator[Finding]:
    helpers = {node.name: node for node in ast.walk(module) if isinstance(node, Function)}
    all_marked = any(isinstance(n, ast.Name) and n.id == "pytestmark" for n in ast.walk(module))
    seen = set()
    for test in _tests(module):
        problem = None
        placed = requirement_of(test.name) in known or (journey and is_journey(test.name))
        if test.name in seen:
            problem = "is defined twice. Give each test its own name."
        elif known and not placed:
            problem = "is for no requirement. Start its name as in test_r1_…, or remove it."
        elif isinstance(test, ast.AsyncFunctionDef) and not (test.decorator_list or all_marked):
            problem = "is async, which pytest does not run. Make it a plain function."
        elif not _can_fail(test, helpers, checks, set()):
            problem = "asserts nothing, or only a constant. Assert on what the project does."
        seen.add(test.name)
        if problem:
            yield _finding(test.lineno, f"{test.name} {problem}")


def _can_fail(
    function: Function, helpers: Mapping[str, Function], checks: Collection[str], seen: set[str]
) -> bool:
    seen.add(function.name)
    constants = _constants(function)
    branches = any(isinstance(n, ast.If | ast.Try | ast.For) for n in ast.walk(function))
    for node in _unguarded(function):
        if isinstance(node, ast.Assert) and not _is_constant(node.test, constants, branches):
            return True
        if isinstance(node, ast.Raise) and node.exc and _dotted(node.exc) == "AssertionError":
            return True
        if isinstance(node, ast.Call):
            name = _dotted(node).rpartition(".")[2]
            if name in helpers:
                if name not in seen and _can_fail(helpers[name], helpers, checks, seen):
                    return True
            elif name in checks or _CHECKING_CALL.search(_dotted(node)):
                return True
    return False


def _unguarded(function: Function) -> Iterator[ast.AST]:
    """Leaves out a `try` block whose failed assertions would be swallowed."""
    waiting: list[ast.AST] = list(function.body)
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, ast.Try) and any(map(_swallows, node.handlers)):
            waiting += [*node.handlers, *node.orelse, *node.finalbody]
        else:
            waiting += ast.iter_child_nodes(node)


def _swallows(handler: ast.ExceptHandler) -> bool:
    broad = handler.type is None or any(
        isinstance(node, ast.Name) and node.id in ("AssertionError", "Exception", "BaseException")
        for node in ast.walk(handler.type)
    )
    return broad and not any(isinstance(node, ast.Raise) for node in ast.walk(handler))


def _constants(function: Function) -> set[str]:
    """The names that are set once, to a literal."""
    nodes = list(ast.walk(function))
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    return {
        target.id
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
        for target in node.targets
        if isinstance(target, ast.Name) and stored.count(target.id) == 1
    }


def _is_constant(test: ast.expr, constants: set[str], branches: bool) -> bool:
    match test:
        case ast.Constant(value=value):
            # `assert False` under a condition is how some write a failure.
            return bool(value) or not branches
        case ast.Tuple(elts=[_, *_]):
            return True
        case ast.BoolOp(op=ast.Or(), values=values):
            return any(_is_constant(value, constants, True) for value in values)
        case ast.Compare(left=ast.Name(id=a), ops=[ast.Eq() | ast.Is()], comparators=[ast.Name(b)]):
            if a == b:
                return True
    return all(node.id in constants for node in ast.walk(test) if isinstance(node, ast.Name))


def _evasions(module: ast.Module) -> Iterator[Finding]:
    for node in ast.walk(module):
        if isinstance(node, ast.Attribute):
            owner = _dotted(node).partition(".")[0]
            found = node.attr == "skipTest" or (
                node.attr in _EVASIONS and owner in ("pytest", "mark", "unittest")
            )
        elif isinstance(node, ast.ImportFrom) and node.module in ("pytest", "unittest"):
            found = any(name.name in _EVASIONS for name in node.names)
        else:
            continue
        if found:
            message = "An acceptance test may not be skipped or expected to fail. Remove this."
            yield _finding(node.lineno, message)


def assigned_values(module: ast.Module) -> dict[str, ast.expr]:
    return {
        target.id: node.value
        for node in ast.walk(module)
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }


def _source_reads(module: ast.Module, paths: Iterable[str]) -> Iterator[Finding]:
    code = {path for path in paths if path.endswith(_CODE)}
    code |= {posixpath.basename(path) for path in code if path.endswith(".py")}
    values = assigned_values(module)
    for call in ast.walk(module):
        if isinstance(call, ast.Call):
            name = _dotted(call.func).rpartition(".")[2]
            if name.startswith("getsource") or (name in _READS and _names_code(call, code, values)):
                message = "This reads the project's source text. Test what the project does."
                yield _finding(call.lineno, message)


def _names_code(call: ast.Call, code: set[str], values: Mapping[str, ast.expr]) -> bool:
    nodes = list(ast.walk(call))
    followed: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Name) and node.id not in followed:
            followed.add(node.id)
            nodes += ast.walk(values[node.id]) if node.id in values else ()
    # A file that the project wrote for the test may well share a name with one of its own.
    if any(name.startswith(("tmp", "temp")) for name in followed):
        return False
    literals = [n for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    texts = [str(n.value) for n in sorted(literals, key=lambda n: (n.lineno, n.col_offset))]
    if not any("." in text for text in texts):
        return any(isinstance(n, ast.Attribute) and n.attr == "__file__" for n in nodes)
    return not code.isdisjoint([*map(posixpath.normpath, texts), "/".join(texts)])
