"""Each owner has package caches of their own, within bounds."""

import time

import pytest

from engine.core.cancel import CancelToken
from engine.sandbox import forget_packages, open_sandbox, packages, sweep_packages
from engine.sandbox.folders import PREFIX

NOTE = "/cache/npm/note"


@pytest.fixture
def settings(settings, world):
    """An engine's caches outlive a test."""
    yield settings
    sweep_packages(settings, ())


def sandbox_of(settings, owner):
    return open_sandbox(settings.for_owner(owner) if owner else settings, CancelToken())


def write(settings, owner):
    with sandbox_of(settings, owner) as sandbox:
        command = f"mkdir -p /cache/npm && echo {owner} >{NOTE}"
        assert sandbox.run(command, timeout=60, network=True).exit_code == 0


def notes(settings, *owners):
    def note(owner):
        with sandbox_of(settings, owner) as sandbox:
            return sandbox.run(f"cat {NOTE} 2>/dev/null", timeout=60).output.strip()

    return [note(owner) for owner in owners]


def test_what_one_owner_installs_reaches_no_other_and_can_be_forgotten(settings):
    write(settings, "ada")
    assert notes(settings, "ada", "ben", "../ada", None) == ["ada", "", "", ""]
    write(settings, "ben")
    forget_packages(settings, "ada")
    assert notes(settings, "ada", "ben") == ["", "ben"]


@pytest.mark.full
def test_a_sandbox_with_no_owner_keeps_nothing_and_local_modes_cache_is_apart(settings):
    local = settings.model_copy(update={"hosted": None})
    write(settings, None)
    assert notes(settings, None) == notes(local, None) == [""]
    write(local, "local")
    assert notes(settings, "local", None) == ["", ""]


@pytest.mark.full
def test_a_sweep_takes_those_of_the_departed_and_the_old_but_none_in_use(settings, monkeypatch):
    for owner in ("ada", "ben", "eve"):
        write(settings, owner)
    with open_sandbox(settings.for_owner("eve"), CancelToken()):
        sweep_packages(settings, ["ada"])
    assert notes(settings, "ada", "ben", "eve") == ["ada", "", "eve"]
    with monkeypatch.context() as later:
        then = time.time() + 8 * 86_400
        later.setattr(packages.time, "time", lambda: then)
        sweep_packages(settings)
    assert notes(settings, "ada", "eve") == ["", ""]


@pytest.mark.full
def test_past_the_greatest_number_the_oldest_goes(settings):
    for owner in ("ada", "ben", "eve"):
        write(settings.model_copy(update={"max_package_caches": 2}), owner)
        time.sleep(1.1)  # An engine keeps whole seconds.
    assert notes(settings, "ada", "ben", "eve") == ["", "ben", "eve"]


@pytest.mark.full
def test_a_full_cache_is_emptied_and_an_install_that_is_too_large_is_stopped(settings):
    settings = settings.model_copy(update={"package_cache_mb": 10})
    write(settings, "ada")

    def install(name, megabytes):
        command = f"mkdir -p /cache/npm && head -c {megabytes}M /dev/zero >/cache/npm/{name}"
        return sandbox.run(command, timeout=60, network=True)

    def kept():
        return sandbox.run("echo /cache/npm/*", timeout=60).output.replace("/cache/npm/", "")

    with open_sandbox(settings.for_owner("ada"), CancelToken()) as sandbox:
        assert (install("a", 7).exit_code, kept()) == (0, "a note\n")
        assert (install("b", 7).exit_code, kept()) == (0, "b\n")
        assert (install("c", 12).stopped_by, kept()) == ("cache", "*\n")


def test_a_sweep_takes_the_work_folder_of_a_killed_process(bubblewrap):
    left = bubblewrap.cache / "sandboxes" / f"{PREFIX}killed"
    (left / "project").mkdir(parents=True)
    sweep_packages(bubblewrap)
    assert not left.exists()
