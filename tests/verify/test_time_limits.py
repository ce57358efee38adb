import pytest

from engine.core.cancel import CancelToken
from engine.verify.trial import Trial
from engine.verify.webapp.checking import with_time_for
from tests.apps import blueprint_of


@pytest.mark.parametrize(("copies", "times"), [(1, 1), (12, 4)])
def test_a_large_app_gets_more_time_for_its_tests(settings, copies, times):
    tracker = blueprint_of("tracker")
    blueprint = tracker.model_copy(update={"entities": tracker.entities * copies})
    trial = with_time_for(blueprint, Trial("tests", {}, None, settings, CancelToken(), [], []))
    assert trial.settings.command_timeout == times * settings.command_timeout
