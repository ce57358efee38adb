"""The named functions of a site's scripts: listing them, and making them do nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from .files import scripts_in
from .javascript import Script, field, text_of, walk

_DECLARATIONS = ("function_declaration", "generator_function_declaration")
_FUNCTIONS = (
    *_DECLARATIONS,
    *("function_expression", "generator_function", "arrow_function", "method_definition"),
)
_CLASSES = ("class_declaration", "class")
_NAMED_BY = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
}
_UNFINISHED = re.compile(
    r"\b(todo|fixme|not (yet )?implemented|unimplemented|implement (me|this|later)"
    r"|(code|logic|implementation) (goes )?here)\b",
    re.IGNORECASE,
)
_EMPTY_VALUES = (
    (r"\[|Array\b|new Array|(?s:.*)\.(map|filter|slice|concat|sort|reverse|flat\w*)\(", "[]"),
    (r"\{", "{}"),
    (r"[\"'`]|String\(|(?s:.*)\.(join|trim|toFixed|toString|padStart|replace)\(", '""'),
    (r"true\b|false\b|!|(?s:.*)(===|!==| [<>]=? |\.(some|every|includes|has|test)\()", "false"),
    (r"-?\d|Math\.|Number\(|parse(Int|Float)|(?s:.*)( [-*/%] |\.length$)", "0"),
)


@dataclass(frozen=True)
class Function:
    name: str
    """`move`, `Game.move`, or `store.save` for an object's method."""
    node: Node
    body: Node
    script: Script

    @property
    def is_local(self) -> bool:
        """A helper in a variable of another named function."""
        return self.node.type not in _DECLARATIONS and any(
            outer.type in _FUNCTIONS and _name(outer) for outer in _ancestors(self.node)
        )

    @property
    def signature(self) -> str:
        parameters = text_of(field(self.node, "parameters") or field(self.node, "parameter"))
        words = [c.type for c in self.node.children if c.type in ("static", "async", "get", "set")]
        parameters = parameters if parameters.startswith("(") else f"({parameters})"
        return " ".join([*words, self.name + " ".join(parameters.split())])


def functions_in(script: Script) -> Iterator[Function]:
    for node in walk(script.root):
        if node.type in _FUNCTIONS and (name := _name(node)) and (body := field(node, "body")):
            yield Function(name, node, body, script)


def definitions(path: str, text: str) -> set[str]:
    """Its functions, classes and `Class.method`s. Empty if it does not parse."""
    scripts = scripts_in(path, text)
    if any(script.root.has_error for script in scripts):
        return set()
    classes = {_name(n) for script in scripts for n in walk(script.root) if n.type in _CLASSES}
    functions = {f.name for script in scripts for f in functions_in(script) if not f.is_local}
    return (classes | functions) - {""}


def unfinished(function: Function) -> bool:
    """Its body is only a note that it is still to be written, or throws to say so."""
    if function.body.type != "statement_block":
        return False
    statements = [text_of(n) for n in function.body.named_children if n.type != "comment"]
    idle = r"return( (null|undefined|true|false|0|\[\]|\{\}|''|\"\"))?;?|(throw |console\.)(?s:.*)"
    if len(statements) > 1 or (statements and not re.fullmatch(idle, statements[0])):
        return False
    # In a to-do list, "todo" is an ordinary word.
    return bool(_UNFINISHED.search(re.sub(r"\b[Tt]odo\b(?!:)", "", text_of(function.body))))


def is_empty(function: Function) -> bool:
    body = function.body
    return body.type == "statement_block" and all(n.type == "comment" for n in body.named_children)


def disabled(path: str, text: str, names: Sequence[str]) -> list[str]:
    """Variants of the text in which these definitions do nothing, the most telling first."""
    scripts = scripts_in(path, text)
    if any(script.root.has_error for script in scripts):
        return []
    everything = [function for script in scripts for function in functions_in(script)]
    chosen = {f.script.span(f.body): f for name in names for f in named(everything, name)}
    outermost = {
        span: _idle_bodies(function)
        for span, function in chosen.items()
        if not any(
            other != span and other[0] <= span[0] and span[1] <= other[1] for other in chosen
        )
    }
    variants = []
    for number in range(max(map(len, outermost.values()), default=0)):
        variant = text
        for (start, end), bodies in sorted(outermost.items(), reverse=True):
            variant = variant[:start] + bodies[min(number, len(bodies) - 1)] + variant[end:]
        variants.append(variant)
    return variants


def named(functions: Sequence[Function], name: str) -> list[Function]:
    """A class or an object stands for its methods, and a method may go without its class."""
    members = [f for f in functions if f.name.startswith(f"{name}.")]
    return (
        [f for f in functions if f.name == name]
        or [f for f in members if not f.name.endswith(".constructor")]
        or members
        or [f for f in functions if f.name.endswith(f".{name}")]
    )


def _ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def _name(node: Node) -> str:
    """Of a function, a class or an object. Empty if nothing names it."""
    names: list[str] = []
    while True:
        holder = node if node.type == "method_definition" else node.parent
        if holder and (holder is node or holder.type in _NAMED_BY):
            names.append(text_of(field(holder, _NAMED_BY.get(holder.type, "name"))).strip("'\""))
        else:
            names.append(text_of(field(node, "name")))
            break
        owner = holder.parent
        if owner is None or owner.type not in ("class_body", "object"):
            break
        node = owner if owner.type == "object" else owner.parent or owner
    name = ".".join(filter(None, reversed(names))).replace(".prototype", "")
    name = re.sub(r"^(window|globalThis|this|(module\.)?exports)\.", "", name)
    return name if re.fullmatch(r"[\w$#.]+", name) else ""


def _idle_bodies(function: Function) -> list[str]:
    """A caller may crash on `undefined`, so an empty value of the usual shape is tried first."""
    if function.name.endswith(".constructor"):
        extends = any(node.type == "super" for node in walk(function.body, stop_at=_CLASSES))
        return ["{ super(...arguments); }" if extends else "{}"]
    own = list(walk(function.body, stop_at=_FUNCTIONS))
    returned = [
        n.named_children[-1] for n in own if n.type == "return_statement" and n.named_children
    ]
    if function.body.type != "statement_block":
        returned = [function.body]
    if not returned:
        return ["{}"]
    variables = {
        text_of(field(node, "name")): text_of(field(node, "value"))
        for node in own
        if node.type == "variable_declarator"
    }
    texts = [variables.get(text_of(node), text_of(node)).lstrip("( \n") for node in returned]
    shaped = [
        value for text in texts[::-1] for shape, value in _EMPTY_VALUES if re.match(shape, text)
    ][:1]
    parameters = field(function.node, "parameters")
    first = parameters.named_children[:1] if parameters else [field(function.node, "parameter")]
    unchanged = [text_of(node) for node in first if node and node.type == "identifier"]
    # A test of a refusal fails only if a check lets all through.
    values = ["false", "true"] if shaped == ["false"] else [*shaped, "", *unchanged, "[]"]
    return [f"{{ return {value}; }}" if value else "{}" for value in dict.fromkeys(values)]
