"""Writes the types of custom actions and reports, and decides what their buttons do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..blueprint import USER, Param
from ..names import NamedAction, NamedApp, NamedEntity
from .fields import FIELDS_MODULE, KINDS, folder_of, source_of
from .source import attribute, camel, strings, ts
from .views import in_sentence

_BUTTON = "@/components/actions/ActionButton"


@dataclass(frozen=True)
class ParamView:
    app: NamedApp
    param: Param

    @property
    def label(self) -> str:
        return self.param.id.replace("_", " ").strip().capitalize()

    @property
    def target(self) -> NamedEntity | None:
        entity = self.param.entity
        return self.app.entity(entity) if entity and entity != USER else None

    @property
    def input_tag(self) -> str:
        return "ReferenceField" if self.param.entity else f"{KINDS[self.param.type][0]}Field"

    @property
    def input_props(self) -> list[str]:
        param = self.param
        props = ["control={control}", f"name={ts(param.id)}", f"label={attribute(self.label)}"]
        if param.choices:
            props.append(f"choices={{{strings(param.choices)}}}")
        if param.entity:
            props.append(f"source={{{source_of(self.target)[0]}}}")
        return props + ["required"] * (param.required and param.type != "boolean")

    @property
    def value_tag(self) -> str:
        if self.param.many or self.param.fields:
            return "NestedValue"
        stems = {"row": "Reference", "choice": "Text", "integer": "Number"}
        return f"{stems.get(self.param.type) or KINDS[self.param.type][0]}Value"

    @property
    def value_props(self) -> list[str]:
        linked = self.target if self.value_tag == "ReferenceValue" else None
        return [f"value={{output.{self.param.id}}}", f'path="/{linked.slug}"' if linked else ""]


@dataclass(frozen=True)
class ActionView:
    app: NamedApp
    named: NamedAction

    @property
    def name(self) -> str:
        return camel(self.named.name)

    @property
    def label(self) -> str:
        return self.named.action.name

    @property
    def asks(self) -> bool:
        """Whether it cannot run without input."""
        return any(param.required for param in self.named.action.input)

    @property
    def inputs(self) -> list[ParamView]:
        """The fields of its button's dialog."""
        return [ParamView(self.app, param) for param in self.named.action.input if self.asks]

    @property
    def imports(self) -> list[tuple[str, str]]:
        """Each name that its button uses, with its module."""
        found = [
            ("actions", "@/actions"),
            ("ActionButton", _BUTTON),
            ("type ActionsProps", _BUTTON),
        ]
        found += [("type ActionInputs", "@/actions")] * self.asks
        found += [(field.input_tag, FIELDS_MODULE) for field in self.inputs]
        found += [source_of(field.target) for field in self.inputs if field.param.entity]
        found += [("DetailItem", "@/components/detail/parts")] * bool(self.shown)
        found += [("SignInToAct", "@/auth/guards")] * bool(self.invitation)
        for tag in (value.value_tag for value in self.shown):
            module = "actions/NestedValue" if tag == "NestedValue" else "values"
            found.append((tag, f"@/components/{module}"))
        return found

    @property
    def message(self) -> bool:
        return any(_is_message(param) for param in self.named.action.output)

    @property
    def destination(self) -> ParamView | None:
        """The row whose page follows, if the output is nothing else."""
        output = [ParamView(self.app, param) for param in self.named.action.output]
        single = len(output) == 1 and output[0].target and not output[0].param.many
        return output[0] if single else None

    @property
    def shown(self) -> list[ParamView]:
        """The output that neither a toast nor another page tells."""
        rest = [param for param in self.named.action.output if not _is_message(param)]
        if self.destination or (self.message and all(p.entity and not p.many for p in rest)):
            return []
        return [ParamView(self.app, param) for param in rest]

    @property
    def invitation(self) -> str | None:
        """What a visitor is told, if an account is all that they lack."""
        access, blueprint = self.named.action.access, self.app.blueprint
        default = next((f"role:{role.id}" for role in blueprint.roles if role.open), "signed_in")
        wanted = "anyone" not in access and not {"signed_in", default}.isdisjoint(access)
        return f"Sign in to {in_sentence(self.label)}" if blueprint.sign_in and wanted else None

    @property
    def arguments(self) -> str:
        declared = ["id: number"] if self.named.entity else []
        if self.named.action.input:
            declared.append(f'input: ActionInputs["{self.name}"]{"" if self.asks else " = {}"}')
        return ", ".join(declared)

    @property
    def request(self) -> str:
        """The arguments of the call that sends it."""
        path, given = self.named.route.replace("{id}", "${id}"), bool(self.named.action.input)
        if given and self.named.method == "GET":
            return f'"GET", `{path}${{toQuery(input)}}`'
        address = f"`{path}`" if self.named.entity else f'"{path}"'
        return f'"{self.named.method}", {address}{", input" * given}'

    def members(self, output: bool, names: dict[str, str] | None = None) -> list[str]:
        """The members of its input's or output's type. `names` renames the types of rows."""
        params = self.named.action.output if output else self.named.action.input
        return [_member(self.app, param, output, names or {}) for param in params]

    @property
    def row_types(self) -> list[tuple[str, str]]:
        """The imports that its output needs."""
        targets = [ParamView(self.app, param).target for param in _rows(self.named.action.output)]
        return [
            (f"type {to.cls}", f"{folder_of(to)}/api") if to else ("type RowRef", "@/lib/resource")
            for to in targets
        ]


def _is_message(param: Param) -> bool:
    return param.id == "message" and param.type in ("text", "long_text") and not param.many


def _rows(params: Iterable[Param]) -> Iterator[Param]:
    for param in params:
        yield from [param] if param.entity else _rows(param.fields)


def _member(app: NamedApp, param: Param, output: bool, names: dict[str, str]) -> str:
    if param.fields:
        base = f"{{ {'; '.join(_member(app, each, output, names) for each in param.fields)} }}"
    elif param.entity and output:
        cls = "RowRef" if param.entity == USER else app.entity(param.entity).cls
        base = names.get(cls, cls)
    elif param.choices:
        # Any string may go in, so that a value from a <select> needs no cast.
        base = " | ".join([*map(ts, param.choices), *["(string & {})"] * (not output)])
    elif param.type == "money" and not output:
        base = "string | number"
    else:
        base = "number" if param.entity else KINDS[param.type][1]
    if param.many:
        base = (f"({base})" if " | " in base and not param.fields else base) + "[]" * param.many
    optional = not param.required
    return f"{param.id}{'?' * (optional and not output)}: {base}{' | null' * optional}"
