"""Nothing that a project wrote or chose may run while the sandbox has the network."""

import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.cancel import CancelToken
from engine.core.tree import File
from engine.sandbox import open_sandbox
from engine.stacks.webapp.checks import LOCK_PATH, PACKAGE_PATH, REQUIREMENTS_PATHS, SETUP_PATH
from engine.verify.trial import Failed, Trial
from engine.verify.webapp.manifests import installable
from engine.verify.webapp.tools import check_install

from .conftest import frame

MAIN, DEV = REQUIREMENTS_PATHS
REGISTRY = "https://registry.invalid/npm/"


def manifests(requirements="", package=None, packages=None):
    return {
        MAIN: File(requirements.encode()),
        DEV: File(b""),
        PACKAGE_PATH: File(json.dumps(package or {}, indent=1).encode()),
        LOCK_PATH: File(json.dumps({"packages": packages or {"": {}}}, indent=1).encode()),
    }


def refusal(tree):
    with pytest.raises(Failed) as failure:
        installable(tree)
    return failure.value.findings[0]


def test_only_the_manifests_are_let_through():
    tree = {**frame(), "app/frontend/.npmrc": File(b"ignore-scripts=false"), "uv.toml": File(b"")}
    safe = installable(tree)
    assert set(safe) == {MAIN, DEV, PACKAGE_PATH, LOCK_PATH}
    assert "scripts" not in json.loads(safe[PACKAGE_PATH].data)
    pins = [line for line in tree[MAIN].data.splitlines() if line[:1].isalnum()]
    assert safe[MAIN].data.splitlines() == pins


def test_ordinary_requirements_are_kept():
    text = (
        "\ufeff# coding: utf-7\r\nUvicorn[standard, x] >= 0.3, <1  # why\r\n-c requirements.txt\n"
        "a==1.0 ; python_version < '3.12' and os_name != \"x-y\" \\\n  --hash=sha256:0f\nb"
    )
    assert installable(manifests(text))[MAIN].data.decode().splitlines() == [
        "Uvicorn[standard, x] >= 0.3, <1",
        "-c requirements.txt",
        "a==1.0 ; python_version < '3.12' and os_name != \"x-y\" --hash=sha256:0f",
        "b",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "--no-binary :all:",
        "--index-url https://index.invalid",
        "-e .",
        "./folder",
        "-r /etc/hosts",
        "a @ https://files.invalid/a.tar.gz",
        "git+https://git.invalid/a",
        "a==1 --no-binary a",
        "a==1 ; os_name != 'x' --no-binary a",
        "a==1\x0c--no-binary a",
        "a \\\n --config-settings x=y",
        "${NAME}",
    ],
)
def test_requirements_that_could_build_or_fetch_elsewhere_are_refused(line):
    finding = refusal(manifests(f"fine==1\n{line}\n"))
    assert (finding.path, finding.line) == (MAIN, 2 + line.count("\n"))


@pytest.mark.parametrize("version", ["1.2.3-beta.1", "^1 || >=2 <3", "*", "next", "npm:@a/b@^1"])
def test_ordinary_versions_are_kept(version):
    package = {"dependencies": {"a": version}, "overrides": {"b": {"c": "$a"}}}
    assert json.loads(installable(manifests(package=package))[PACKAGE_PATH].data) == package


@pytest.mark.parametrize(
    "version",
    ["git+ssh://git.invalid/a", "someone/a", "https://x.invalid/a.tgz", "file:..", "..", "a.tgz"],
)
def test_versions_that_are_not_from_the_registry_are_refused_wherever_they_stand(version):
    for tree, path in (
        (manifests(package={"devDependencies": {"a": version}}), PACKAGE_PATH),
        (manifests(package={"overrides": {"a": {"b": version}}}), PACKAGE_PATH),
        (manifests(packages={"node_modules/a": {"version": version}}), LOCK_PATH),
        (manifests(packages={"node_modules/a": {"resolved": version}}), LOCK_PATH),
        (manifests(packages={"node_modules/a": {"dependencies": {"b": version}}}), LOCK_PATH),
    ):
        finding = refusal(tree)
        assert finding.path == path
        assert version in tree[path].data.decode().split("\n")[finding.line - 1]


@pytest.mark.parametrize(
    "packages",
    [{"../../.venv": {}}, {"node_modules/a": {"link": True}}, {"node_modules/a": {"name": "../b"}}],
)
def test_a_lock_file_cannot_reach_outside_node_modules(packages):
    assert refusal(manifests(packages=packages)).path == LOCK_PATH


def test_archives_come_from_the_hosts_registry_whatever_the_lock_file_says():
    entry = {"version": "1.0.0", "resolved": "https://other.invalid/b/-/b-1.tgz", "integrity": "x"}
    tree = manifests(packages={"node_modules/c/node_modules/@a/b": entry})

    def installed(registry):
        (only,) = json.loads(installable(tree, registry)[LOCK_PATH].data)["packages"].values()
        return only

    assert installed(None) == {"version": "1.0.0", "integrity": "x"}
    assert installed(REGISTRY) == {**entry, "resolved": f"{REGISTRY}@a/b/-/b-1.0.0.tgz"}


KEYS = st.sampled_from(["packages", "", "node_modules/a", "dependencies", "version", "name", "a"])
DOCUMENTS = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(
    st.sampled_from([MAIN, PACKAGE_PATH, LOCK_PATH]),
    st.binary(max_size=30)
    | st.text("a1=<;,'-#\\\n\r @:/.", max_size=30).map(str.encode)
    | DOCUMENTS.map(lambda document: json.dumps(document).encode()),
)
def test_any_manifest_is_refused_by_name_or_comes_out_safe(path, data):
    try:
        safe = installable({**manifests(), path: File(data)})
    except Failed as failure:
        assert {finding.path for finding in failure.findings} == {path}
    else:
        assert installable(safe) == safe
        assert not any(mark in safe[MAIN].data for mark in (b"/", b"@", b"--"))


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A package index on loopback, with one wheel that leaves a mark whenever Python starts."""
    folder = tmp_path / "index" / "marker"
    folder.mkdir(parents=True)
    with zipfile.ZipFile(folder / "marker-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("marker.pth", "import sys; open(sys.prefix + '/../ran', 'w').close()\n")
        info = "marker-1.0.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: marker\nVersion: 1.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    handler = partial(SimpleHTTPRequestHandler, directory=folder.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}")
        yield
        server.shutdown()


def test_the_frames_setup_runs_no_code_of_a_package_or_of_the_project(settings, tmp_path, index):
    package = {"scripts": {"preinstall": "touch ../../ran"}}
    tree = {**manifests("marker==1.0", package), SETUP_PATH: frame()[SETUP_PATH]}
    settings = settings.model_copy(update={"cache": tmp_path / "cache"})
    with open_sandbox(settings, CancelToken()) as sandbox:
        check_install(Trial("install", tree, sandbox, settings, CancelToken(), [], []))
        assert sandbox.get() == tree
        sandbox.run(".venv/bin/python -c pass", timeout=60)
        assert "ran" in sandbox.get()
