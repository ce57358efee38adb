import pytest

from engine.core.settings import Settings
from engine.store.database import open_database
from tests.doors.dashboard.driving import NO_SANDBOX, dashboard
from tests.doors.dashboard.editor.driving import Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        with dashboard(REPOWRIGHT_HOME=str(folder / "home"), **NO_SANDBOX) as url:
            database = open_database(Settings(home=folder / "home"))
            yield Site(url, folder / "home", database)
            database.engine.dispose()
