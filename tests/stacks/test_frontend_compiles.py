"""Puts awkward front ends through the real compiler, in the sandbox, with one install."""

import json
import re
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from engine.core.cancel import CancelToken
from engine.core.settings import Settings
from engine.core.tree import File
from engine.sandbox import open_sandbox, sandbox_problem
from engine.stacks.webapp import frontend
from engine.stacks.webapp.blueprint import Blueprint, FieldType
from engine.stacks.webapp.blueprint.custom import ParamType
from engine.stacks.webapp.frontend import reserved, source
from engine.stacks.webapp.frontend.looks import DEFAULT_ICON, ICONS, lucide_icons
from engine.stacks.webapp.frontend.render import render_frontend
from engine.stacks.webapp.names import name_app
from tests.apps import blueprint_of, written_for
from tests.conftest import FIXTURES
from tests.stacks import strategies

TYPES = get_args(FieldType)
ACCESS = ("public", "members", "private")
WORDS = ["class", "Order", "Promise", "Date", "Record", "constructor", "default", "ref", "key"]
WORDS += ["root", "length", "New", "Edit", "Page", "Table", "Form", "Object", "Partial", "3D"]
TEXTS = ['"q"', "it's", "{a}", "`${x}`", "</script>", "*/", "//", "\\", "&lt;", "a  b", "é客户🎉"]
TEXTS += ["import.meta.env", "process.env.NODE_ENV", "%s", "a\u202eb\xa0c", "Long " * 11 + "name"]

any_text = st.text(st.characters(exclude_categories=["Cc", "Cs", "Zl", "Zp"]), max_size=20)
names = st.sampled_from(WORDS + TEXTS) | any_text.map(str.strip).filter(bool)


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("home"))
    if problem := sandbox_problem(settings):
        pytest.skip(problem)
    with open_sandbox(settings, CancelToken()) as box:
        files = front_end(fixture("job-board.json"))
        box.put({name: files[name] for name in ("package.json", "package-lock.json")})
        run(box, "npm ci --ignore-scripts --no-audit --no-fund", network=True)
        yield box


def run(sandbox, command, **options):
    result = sandbox.run(command, timeout=400, **options)
    assert result.exit_code == 0, result.output
    return result.output


def fixture(name):
    return Blueprint.model_validate_json((FIXTURES / name).read_bytes())


def front_end(blueprint):
    tree = render_frontend(name_app(blueprint))
    assert len({path.lower() for path in tree}) == len(tree), "file names would clash on macOS"
    return {path.removeprefix("app/frontend/"): file for path, file in tree.items()}


def in_app(sandbox, folder, files, command="npm run --silent typecheck"):
    """Every app sits below the one node_modules, where Node and TypeScript find it."""
    sandbox.put({f"{folder}/{path}": file for path, file in files.items()})
    return sandbox.run(f"cd {folder} && {command}", timeout=400)


def assert_compiles(sandbox, folder, blueprint, **options):
    result = in_app(sandbox, folder, front_end(blueprint), **options)
    assert result.exit_code == 0, f"{result.output}\n{blueprint.model_dump_json()[:4000]}"


def make_field(index, name, kind, target, required=False, choices=("One", "Two")):
    field = {"id": f"f{index}", "name": name, "type": kind, "required": required}
    if kind in ("reference", "references"):
        # Optional, so that any cycle is allowed.
        field |= {"target": target, "required": False}
    return field | ({"choices": choices} if kind == "choice" else {})


def make_entity(index, name, plural, fields, access):
    return {"id": f"e{index}", "name": name, "plural": plural, "fields": fields, "access": access}


def distinct(size):
    return st.lists(names, min_size=1, max_size=size, unique_by=str.casefold)


@st.composite
def blueprints(draw):
    sign_in, titles = draw(st.booleans()), draw(distinct(8))
    targets = [f"e{index}" for index in range(len(titles))] + ["user"] * sign_in
    kinds, plurals = st.sampled_from([*TYPES, "reference"]), draw(st.permutations(titles))
    rest = st.tuples(kinds, st.sampled_from(targets), st.booleans(), distinct(3))
    entities = []
    for index, (name, plural) in enumerate(zip(titles, plurals, strict=True)):
        fields = [make_field(n, label, *draw(rest)) for n, label in enumerate(draw(distinct(8)))]
        entity = make_entity(index, name, plural, fields, draw(st.sampled_from(ACCESS)))
        entities.append(entity | {"description": draw(any_text)})
    return Blueprint(title=draw(names), summary=draw(any_text), sign_in=sign_in, entities=entities)


def drawn(count):
    """Drawn first and compiled afterwards, because shrinking through a compiler takes hours."""
    found = []

    @hypothesis_settings(max_examples=count * 3)
    @given(blueprints() | strategies.blueprints())
    def collect(blueprint):
        found.append(blueprint)

    collect()
    # Hypothesis starts small and varies its last example, so take a spread.
    return found[2::3]


def names_in_scope():
    """Every identifier in the files that also hold an entity's own names."""
    files = front_end(fixture("awkward.json"))
    code = "".join(
        file.data.decode()
        for path, file in files.items()
        if re.search("features/|HomePage|router|navigation", path)
    )
    imported = re.findall(r'import (?:type )?\{([^}]*)\} from "(?!\./|@/features)', code)
    templates = Path(frontend.__file__).parent / "templates"
    declared = "".join(path.read_text(encoding="utf-8") for path in templates.glob("@entity/*"))
    words = re.findall(r"\w+", " ".join(imported)) + re.findall(r"const (\w+)", declared)
    words += [*reserved.LOCALS, *WORDS, "custom", "props", "Jobs api", "Home", "Not found"]
    return sorted({word.lower(): word for word in sorted(words)}.values())


def shop_with_its_screen(**changes):
    written = written_for("shop").items()
    screens = {path.removeprefix("app/frontend/"): f for path, f in written if ".tsx" in path}
    return front_end(blueprint_of("shop").model_copy(update=changes)) | screens


def test_the_shop_and_its_own_screen_typecheck_and_build(sandbox):
    command = "npm run --silent typecheck && npm run --silent build && test -s dist/index.html"
    result = in_app(sandbox, "shop", shop_with_its_screen(), command)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("name", ["awkward", "blueprints/tracker"])
def test_the_examples_typecheck(sandbox, name):
    assert_compiles(sandbox, name, fixture(f"{name}.json"))


def test_the_kits_patterns_typecheck_as_the_guide_shows_them(sandbox):
    screen = File((FIXTURES / "patterns/CartScreen.tsx").read_bytes())
    result = in_app(sandbox, "kit", shop_with_its_screen() | {"src/screens/CartScreen.tsx": screen})
    assert result.exit_code == 0, result.output


def test_a_screen_may_be_untidy_but_not_link_to_a_missing_page(sandbox):
    screen = """import { Badge, Input, paths, productsApi, Select, useList, Dialog } from "@/kit";
    export function CartScreen() {
      const { rows, total } = useList(productsApi, { q: undefined, mine: true });
      const add = (category: string) => productsApi.create({ name: "a", category, price: 2 });
      return <Select label="Size" options={[1, "two"]} onChange={(e) => add(e.target.value)} />;
    }
    export const gone = paths.wishlist;
    """
    files = shop_with_its_screen() | {"src/screens/CartScreen.tsx": File(screen.encode())}
    errors = re.findall(r"error TS.*", in_app(sandbox, "untidy", files).output)
    assert len(errors) == 1
    assert "wishlist" in errors[0]


@pytest.mark.parametrize("sign_in", [True, False])
def test_every_kind_of_action_and_clashing_name_typechecks(sandbox, sign_in):
    def params(**more):
        parts = {"choice": {"choices": TEXTS}, "row": {"entity": "e1"}}
        kinds = [kind for kind in get_args(ParamType) if kind != "object"]
        found = [{"id": kind, "type": kind, **parts.get(kind, {}), **more} for kind in kinds]
        return found + [{"id": "class", "type": "row", "entity": "user", **more}] * sign_in

    nested = [{"id": "items", "type": "object", "many": 1, "fields": params(many=2)}]
    message, row = {"id": "message", "type": "text"}, {"id": "row", "type": "row", "entity": "e0"}
    button = {"entity": "e0", "button": True}
    shapes = [
        {"id": "delete", "input": params(), "output": params() + nested, **button},
        {"id": "badge", "input": params(required=False), "output": [message, row], **button},
        {"id": "go", "output": [row | {"required": False}], **button},
        {"id": "sums", "kind": "report", "input": params(), "output": params(many=1), **button},
        {"id": "bulk", "input": nested, "output": params(required=False)},
        {"id": "to_string", "kind": "report"},
    ]
    fields = [make_field(n, name, "choice", None) for n, name in enumerate(["Moves", "Actions"])]
    titles = ["Badge", "Link", "Loading", "Badge row", "Action inputs", "Path", "Home", "Search"]
    blueprint = Blueprint(
        title="Clash",
        sign_in=sign_in,
        theme={"layout": "topbar"},
        services=["llm"],
        entities=[make_entity(n, t, f"{t}s", fields, ACCESS[n % 3]) for n, t in enumerate(titles)],
        actions=[
            {"name": name, "description": "Does it.", **shape}
            for name, shape in zip(TEXTS, shapes, strict=False)
        ],
        pages=[{"id": "links", "title": TEXTS[0], "path": "/a/:id", "entity": "e0", "custom": "."}],
    )
    screen = File(b"export const LinksScreen = () => null;")
    files = front_end(blueprint) | {"src/screens/LinksScreen.tsx": screen}
    result = in_app(sandbox, f"actions{sign_in}", files)
    assert result.exit_code == 0, result.output


def test_a_wrong_field_name_fails_the_typecheck(sandbox):
    files, path = front_end(fixture("job-board.json")), "src/features/jobs/JobForm.tsx"
    files[path] = replace(files[path], data=files[path].data.replace(b'"salary"', b'"wage"'))
    result = in_app(sandbox, "broken", files)
    assert result.exit_code != 0
    assert "JobForm.tsx" in result.output


def test_entities_may_be_named_like_the_templates_own_identifiers(sandbox):
    words = names_in_scope()
    assert {"DataGrid", "MoneyField", "columns"} <= set(words)
    for start in range(0, len(words), 70):
        batch = words[start : start + 70]
        entities = []
        for index, word in enumerate(batch):
            target = f"e{(index + 1) % len(batch)}"
            fields = [make_field(n, kind, kind, target) for n, kind in enumerate(TYPES)]
            entities.append(make_entity(index, word, f"{word}s", fields, ACCESS[index % 3]))
        assert_compiles(sandbox, f"names{start}", Blueprint(title="Names", entities=entities))


def test_sixty_fields_and_plurals_that_spell_another_page_typecheck(sandbox):
    labels = [*WORDS, *TEXTS, *(f"Line {n}" for n in range(60))][:60]
    fields = [
        make_field(n, *pair, "e1") for n, pair in enumerate(zip(labels, cycle(TYPES), strict=False))
    ]
    pairs = [("Job", "Job detail"), ("Car", "New car"), ("Pet", "Edit pet"), ("Sheep", "Sheep")]
    entities = [make_entity(n, *pair, fields, "private") for n, pair in enumerate(pairs)]
    assert_compiles(sandbox, "wide", Blueprint(title="Wide", sign_in=False, entities=entities))


@pytest.mark.parametrize("count", [4, pytest.param(60, marks=pytest.mark.full)])
def test_generated_blueprints_typecheck(sandbox, count):
    batch = drawn(count)
    assert len(batch) == count
    for index, blueprint in enumerate(batch):
        assert_compiles(sandbox, f"drawn{count}-{index}", blueprint)


def test_every_icon_exists(sandbox):
    icons = json.dumps([*ICONS, DEFAULT_ICON, *lucide_icons().values()])
    script = f"console.log({icons}.filter((icon) => !require('lucide-react')[icon]))"
    sandbox.put({"icons.cjs": File(script.encode())})
    assert run(sandbox, "node icons.cjs").strip() == "[]"


def test_text_comes_out_of_the_build_as_it_went_in(sandbox):
    items = [
        f"[{source.ts(text)}, <p title={source.attribute(text)}>{source.jsx(text)}</p>]"
        for text in TEXTS
    ]
    script = f"""const items = [{", ".join(items)}];
    console.log(JSON.stringify(items.map(([text, p]) => [text, p.props.title, p.props.children])));
    """
    files = front_end(fixture("job-board.json")) | {"src/echo.tsx": File(script.encode())}
    command = "npm run --silent build -- --ssr src/echo.tsx --logLevel error && node dist/echo.js"
    result = in_app(sandbox, "echo", files, command)
    assert result.exit_code == 0, result.output
    assert json.loads(result.output) == [[text] * 3 for text in TEXTS]
