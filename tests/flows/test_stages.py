"""The order of a study's experiments."""

import pytest

from flows.declaration import MODEL, Experiment, InStudy
from flows.orchestration.stages import StudyMember, _stages
from infra.errors import PlaytellError


def stages(**parts):
    members = {name: StudyMember(Experiment(name, "", ()), part) for name, part in parts.items()}
    return [[member.experiment.name for member in stage] for stage in _stages(members)]


def test_each_follows_what_it_needs_and_a_language_model_comes_last():
    assert stages(
        paid=InStudy(after=[], needs=[MODEL]),
        scores=InStudy(after=["long"]),
        short=InStudy(after=[], percent_of_time=1),
        long=InStudy(after=[], percent_of_time=9),
    ) == [["long", "short"], ["scores"], ["paid"]]


@pytest.mark.parametrize(("after", "cause"), [("absent", "'absent'"), ("second", "each other")])
def test_an_order_that_cannot_be_kept_is_refused(after, cause):
    with pytest.raises(PlaytellError, match=cause):
        stages(first=InStudy(after=[after]), second=InStudy(after=["first"]))
