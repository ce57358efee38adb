import importlib.util
import sys

from engine.verify import bytecode_keeper

PACKAGES = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"


def installed(venv, text):
    source = venv / PACKAGES / "thing" / "core.py"
    source.parent.mkdir(parents=True)
    source.write_text(text)
    bytecode_keeper.keep(venv, venv.parent / "cache")
    return source


def value_in(source, *, may_compile):
    spec = importlib.util.spec_from_file_location("core", source)
    if not may_compile:
        spec.loader.source_to_code = None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.value


def test_a_second_install_compiles_nothing_and_python_takes_its_bytecode(tmp_path, monkeypatch):
    installed(tmp_path / "first", "value = __file__")
    monkeypatch.setattr(bytecode_keeper, "_compiled", None)
    source = installed(tmp_path / "second", "value = __file__")
    assert value_in(source, may_compile=False) == str(source)


def test_a_package_of_the_same_name_and_size_gets_its_own(tmp_path):
    installed(tmp_path / "first", "value = 1")
    assert value_in(installed(tmp_path / "second", "value = 2"), may_compile=False) == 2


def test_an_edit_puts_it_out_of_use(tmp_path):
    source = installed(tmp_path / "venv", "value = 1")
    source.write_text("value = 10")
    assert value_in(source, may_compile=True) == 10


def test_a_damaged_entry_is_made_again(tmp_path):
    installed(tmp_path / "first", "value = 1")
    [entry] = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes()[:-5])
    assert value_in(installed(tmp_path / "second", "value = 1"), may_compile=False) == 1


def test_it_runs_nothing_follows_no_link_and_survives_faulty_source(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "own.py").write_text("value = 1")
    packages = tmp_path / "venv" / PACKAGES
    packages.mkdir(parents=True)
    (packages / "project").symlink_to(tmp_path / "project")
    (packages / "faulty.py").write_text("def")
    source = installed(tmp_path / "venv", f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert [*tmp_path.rglob("*.pyc")] == [*source.parent.glob("__pycache__/core.*")] != []
    assert not (tmp_path / "ran").exists()
