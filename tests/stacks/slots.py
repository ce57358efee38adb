"""The shop, with features that use every kind of input, output, rule and service."""

from engine.core.tree import File
from engine.stacks.webapp.backend.contracts import RESERVED
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.frame import render
from engine.stacks.webapp.layouts import FASTAPI
from tests.apps import blueprint_of, written_for

FEATURES_FOLDER = FASTAPI.features
PLAIN = ("text", "long_text", "integer", "number", "money", "boolean", "date", "datetime")
AWKWARD_KEYS = ("from", "from_", "model_dump", "self", "json", "field", "body", *sorted(RESERVED))


def param(id_, type_, **rest):
    return {"id": id_, "type": type_, **rest}


def action(id_, input_=(), output=(), **rest):
    told = 'Says "\\N{x}"\nand """ too'
    return {"id": id_, "name": id_, "description": told, "input": input_, "output": output, **rest}


_LINE = [param("product", "row", entity="product"), param("note", "text", required=False)]
_EVERYTHING = [
    *(param(kind, kind, required=False) for kind in (*PLAIN, "email", "url", "phone")),
    param("size", "choice", choices=["S", 'it\'s "L"'], required=False),
    param("only", "choice", choices=["One"], required=False),
    param("grid", "integer", many=2, required=False),
    param("person", "row", entity="user", required=False),
    param("order", "row", entity="order", required=False),
    param("lines", "object", many=1, fields=_LINE, required=False),
]
_WORDS = [param(key, "text", required=False) for key in AWKWARD_KEYS]
_KEYS = _WORDS[:7] + [
    param(f"more_{start}", "object", fields=_WORDS[start : start + 30], required=False)
    for start in range(7, len(_WORDS), 30)
]
_FILTERS = [param("from", "date"), param("products", "row", entity="product", many=1)]
_STEP = [param("step", "text"), param("method", "text", required=False)]
ACTIONS = [
    action("echo", _EVERYTHING, _EVERYTHING, access=["anyone"]),
    action("keys", _KEYS, _KEYS),
    action("records", _FILTERS, _FILTERS, kind="report"),
    action("result", entity="review", access=["creator", "role:staff"]),
    action("serve", _STEP, [param("answer", "text")], entity="product"),
]
RULES = [
    {"id": "row", "entity": "product", "when": "after_save", "description": "Logs a new price."},
    {"id": "keep", "entity": "enquiry", "when": "before_delete", "description": "Keeps logs."},
    {"id": "pin", "entity": "review", "when": "before_delete", "description": "Keeps some."},
]
_FEATURES = {
    "echo": """
from server.toolkit import Context, EchoInput

def echo(context: Context, body: EchoInput) -> dict:
    names = [line.product.name.upper() for line in body.lines]
    return {**dict(body), "long_text": ",".join(names) or body.long_text, "extra": "dropped"}
""",
    "keys": """
from server.toolkit import KeysInput, MemberContext

def keys(context: MemberContext, body: KeysInput) -> dict:
    return {**body.model_dump(by_alias=True), "from": f"{body.from_} {body.from__}"}
""",
    "records": """
from server.toolkit import MemberContext, RecordsInput

def records(context: MemberContext, body: RecordsInput) -> dict:
    body.products[0].stock = 0
    return {"from": body.from_, "products": body.products}
""",
    "result": "def result(context, review):\n    pass\n",
    "serve": """
from datetime import date, timedelta
from decimal import Decimal

from server.toolkit import MemberContext, Refused, ServeInput, models, records

def serve(context: MemberContext, product: models.Product, body: ServeInput) -> dict:
    product.stock -= 1
    records.save(context, product)
    answer, steps = "", body.step.split()
    if "email" in steps:
        context.services.email.send(context.user.email, "Grüße\\nBcc: x@example.com", "Ça va\\n.")
    if "sms" in steps:
        context.services.sms.send("+1 202 555 0101", "Hi & bye", whatsapp="whatsapp" in steps)
    if "pay" in steps:
        answer = context.services.payments.charge(Decimal("12.50"), "A pot", body.method)
    if "refund" in steps:
        context.services.payments.refund(answer, 2)
    if "ask" in steps:
        answer = context.services.llm.ask("Why?", system="Be brief.", history=[("user", "Hi")])
    if "overflow" in steps:
        answer = str(date.max + timedelta(1))
    if "refuse" in steps:
        raise Refused("Not today.")
    return {} if "forget" in steps else {"answer": answer}
""",
    "row": """
from server.toolkit import Context, models, records

def row(context: Context, product: models.Product) -> None:
    if records.previous(product, "price") not in (None, product.price):
        entry = models.Enquiry(name="Log", email="log@example.com", message=str(product.price))
        records.add(context, entry)
""",
    "pin": """
from server.toolkit import Context, Refused, models

def pin(context: Context, review: models.Review) -> None:
    if review.text == "Pinned":
        raise Refused("That review stays.")
""",
    "keep": """
from server.toolkit import Context, Refused, models

def keep(context: Context, enquiry: models.Enquiry) -> None:
    if enquiry.name == "Log":
        raise Refused("The log stays.")
""",
}


def blueprint():
    plan = blueprint_of("shop").model_dump()
    plan["actions"] = (*plan["actions"], *ACTIONS)
    plan["rules"] = (*plan["rules"], *RULES)
    return Blueprint.model_validate(plan | {"services": ("email", "sms", "payments", "llm")})


def tree():
    written = {f"{FEATURES_FOLDER}{n}.py": File(text.encode()) for n, text in _FEATURES.items()}
    return {**render(blueprint()), **written_for("shop"), **written}


def open_tree():
    """With no accounts, and only the one service."""
    dice = action(
        "roll", [param("note", "row", entity="note")], [param("note", "row", entity="note")]
    )
    note = {"id": "note", "name": "Service", "plural": "Services"}
    plan = {
        "title": "Open",
        "sign_in": False,
        "services": ["email"],
        "entities": [note | {"fields": [{"id": "text", "name": "Text", "type": "text"}]}],
        "actions": [dice],
    }
    code = b'def roll(context, body):\n    return {"note": body.note}\n'
    return {**render(Blueprint.model_validate(plan)), f"{FEATURES_FOLDER}roll.py": File(code)}
