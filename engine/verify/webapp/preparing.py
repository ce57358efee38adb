"""Makes a sandbox ready to run a web app and its tests."""

from ..trial import Trial
from .tools import check_build, check_install


def prepare(trial: Trial) -> None:
    check_install(trial)
    check_build(trial)
