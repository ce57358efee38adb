"""How long a large CSV takes to get into an app's database, and how much memory that needs.

Two steps are timed: `repowright build` with the checks off, and then, in the sandbox, the filling
of the app's new database. Installing the app's packages is not.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.product import COMMAND, positive, scratch_home
from benchmarks.results import Panel, add_results_option, bars_of, publish
from engine.core.cancel import CancelToken
from engine.core.settings import load_settings
from engine.deliver.archive import unpack
from engine.sandbox import Sandbox, open_sandbox
from engine.stacks.webapp.databases import POSTGRES
from engine.stacks.webapp.frame import COMMANDS

_STATES = ["Open", "Paid", "Sent", "Returned"]
_FIELDS: dict[str, dict[str, object]] = {
    "Number": {"type": "text", "required": True, "unique": True},
    "Customer": {"type": "reference", "target": "customer"},
    "Email": {"type": "email"},
    "Postcode": {"type": "text"},
    "Placed": {"type": "date"},
    "Items": {"type": "integer", "min": 1},
    "Total": {"type": "money"},
    "Status": {"type": "choice", "choices": _STATES},
    "Gift": {"type": "boolean"},
    "Note": {"type": "text"},
}
_ORDER = [{"id": name.lower(), "name": name, **rest} for name, rest in _FIELDS.items()]
_CUSTOMER = [{"id": "name", "name": "Name", "type": "text", "required": True}]
_BLUEPRINT = {
    "title": "Orders",
    "entities": [
        {"id": "order", "name": "Order", "plural": "Orders", "fields": _ORDER},
        {"id": "customer", "name": "Customer", "plural": "Customers", "fields": _CUSTOMER},
    ],
}
_SEED = """
import json, os, resource, time
began = time.monotonic()
from server import database, demo, main
engine = database.connect(os.environ.get("DATABASE_URL", "sqlite:///rows.sqlite3"))
database.migrate(engine)
demo.seed_if_new(engine, main.utc_now(), own=True)
rows = engine.connect().exec_driver_sql("SELECT count(*) FROM orders").scalar()
used = resource.getrusage(resource.RUSAGE_SELF)
print(json.dumps([rows, time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss]))
"""


def _write(path: Path, count: int) -> None:
    """As a German spreadsheet saves it. One row in a thousand breaks a rule."""
    random = Random(count)
    with path.open("w", encoding="cp1252", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(_FIELDS)
        for number in range(1, count + 1):
            customer = random.randrange(max(count // 20, 1))
            row = (
                f"A-{number:07}",
                f"Jörg Müller {customer}",
                f"customer{customer}@example.com",
                f"{random.randrange(10**5):05}",
                f"{date(2020, 1, 1) + timedelta(random.randrange(2000)):%d.%m.%Y}",
                random.randrange(1, 30) if number % 1000 else 0,
                f"{random.randrange(2000)},{random.randrange(100):02}",
                random.choice(_STATES),
                random.choice(("yes", "no")),
                f"Leave it at door {random.randrange(10**6)}",
            )
            writer.writerow(row)


def _figures(seconds: float, cpu: float, peak_kb: int) -> dict[str, float]:
    return {"s": round(seconds, 1), "cpu_s": round(cpu, 1), "peak_mb": round(peak_kb / 1024)}


def _measure(home: Path, count: int, sandbox: Sandbox, database: str) -> dict[str, Any]:
    _write(table := home / "orders.csv", count)
    (blueprint := home / "blueprint.json").write_text(
        json.dumps(_BLUEPRINT | {"database": database})
    )
    options = ["--blueprint", blueprint, "--attach", table, "--output", home / "out", "--json"]
    began = time.monotonic()
    with subprocess.Popen(
        [COMMAND, "build", *map(str, options)],
        env={**os.environ, "REPOWRIGHT_SANDBOX": "none"},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        assert process.stdout
        outcome = json.loads(process.stdout.read())
        used = os.wait4(process.pid, 0)[2]
    build = _figures(time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss)
    if outcome["error"]:
        raise SystemExit(outcome["error"])
    sandbox.put(unpack(Path(outcome["zip"]).read_bytes()))
    _run(sandbox, COMMANDS.setup, network=True)
    # PostgreSQL's own time counts in the seconds, but not in the CPU or the memory.
    python = "../../scripts/with-postgres " * (database == "postgres") + "../../.venv/bin/python"
    empty = f"rm -rf rows.sqlite3* {POSTGRES.path}"
    seed = f"{empty}; cd app/backend && {python} - <<'END'{_SEED}END"
    rows, *spent = json.loads(_run(sandbox, seed).splitlines()[-1])
    fill, [told] = _figures(*spent), outcome["data"]
    if (rows, told["loaded"] + told["rejected"]) != (told["loaded"], count):
        raise SystemExit(f"The database has {rows:,} rows, but the build said: {told}")
    return {
        "file_mb": round(table.stat().st_size / 2**20, 1),
        "loaded": rows,
        "rejected": told["rejected"],
        "build": build,
        "fill": fill,
        **{key: round(build[key] + fill[key], 1) for key in ("s", "cpu_s")},
    }


def _run(sandbox: Sandbox, command: str, *, network: bool = False) -> str:
    result = sandbox.run(command, timeout=900, network=network)
    if result.exit_code:
        raise SystemExit(result.output)
    return result.output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    # The smallest shows what any build costs, and warms the caches for the others.
    parser.add_argument("--rows", type=positive, nargs="+", default=[20, 20_000, 200_000])
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    add_results_option(parser, "own_data")
    chosen = parser.parse_args()
    sizes = {}
    with scratch_home() as home, open_sandbox(load_settings(), CancelToken()) as sandbox:
        for count in chosen.rows:
            sizes[count] = _measure(home, count, sandbox, chosen.database)
            print(count, json.dumps(sizes[count]), file=sys.stderr, flush=True)
    named = {f"{count:,} rows": figures for count, figures in sizes.items()}
    seconds = {name: it["s"] for name, it in named.items()}
    peaks = {name: max(it["build"]["peak_mb"], it["fill"]["peak_mb"]) for name, it in named.items()}
    panels = [
        Panel("Seconds to build and fill", bars_of(seconds)),
        Panel("Peak MB", bars_of(peaks)),
    ]
    publish(chosen.results, {"database": chosen.database, "rows": sizes}, "Your own data", panels)


if __name__ == "__main__":
    main()
