"""Serves a static site, as a static host would."""

import shlex

from ..core.tree import Tree
from ..stacks.kinds import SITE_ROOTS
from ..stacks.site.frame import SERVER_PATH, pristine
from ..verify.trial import Failed
from .bench import OURS, Bench, Launch, Showing


def packages(tree: Tree) -> str:
    return "none"


def install(bench: Bench, tree: Tree) -> None:
    """A site has no packages."""


def start(launch: Launch) -> Showing:
    root = next((root for root in SITE_ROOTS if f"{root}index.html" in launch.tree), None)
    if root is None:
        raise Failed("It has no index.html, which is the first page of a site.")
    launch.say("Starting it")
    launch.lay_out()
    # The server takes the folder above its own for the site.
    script, sandbox = f"{launch.folder}/{root}{OURS}/serve.py", launch.bench.sandbox
    sandbox.put({script: pristine(SERVER_PATH)})
    server = sandbox.spawn(f"exec python3 -I {shlex.quote(script)}", env={"PORT": str(launch.port)})
    port = launch.await_port(server)
    launch.hand_over()
    return Showing(launch.bench, "site", launch.tree, launch.folder, server, port)
