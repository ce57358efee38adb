"""Identifiers that the front end's templates use themselves."""

_KINDS = "Text LongText Number Money Boolean Date DateTime Email Url Phone Choice Reference"
_LATER = "Markdown Image File References"

CLASSES = frozenset(
    {"BaseRow", "RowRef", "RowLoader", "FormView", "DataGrid", "GridColumn", "GridProps"}
    | {f"{kind}{role}" for kind in _KINDS.split() for role in ("Field", "Value")}
    | {f"{kind}{role}" for kind in _LATER.split() for role in ("Field", "Value")}
    | {"IntegerField", "RatingValue", "FormProps", "FormPage", "SetBy", "RowsView", "RowsProps"}
    | {"ActionButton", "ActionsProps", "ActionInputs", "ActionOutputs", "SignInToAct"}
    | {"DetailItem", "NestedValue", "ListProps"}
)
"""What is imported into the same files as an entity's type."""
CLASS_SUFFIXES = ("Input",)
"""For an entity `Job`, the templates also declare `JobInput` and so on."""
VARIABLES = frozenset({"api", "assets", "docs", "login", "register", "account"})
"""Neither an entity's snake-case name nor its plural may be one of these."""
ATTRIBUTES = frozenset({"constructor", "prototype", "root"})
"""Names that react-hook-form refuses for a field, or keeps for itself."""

_KEYWORDS = """
    arguments await break case catch class const continue debugger default delete do else enum
    eval export extends false finally for function if implements import in instanceof interface
    let new null package private protected public return static super switch this throw true try
    typeof undefined var void while with yield
"""
# An optional prop cannot be named like something that every object has.
_INHERITED = """
    constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf
"""
_OWN = "actions children control form key ref useForm props small today now signedAs"
LOCALS = frozenset(f"{_KEYWORDS} {_INHERITED} {_OWN}".split())
"""What the variable or the prop that holds one row may not be called."""
