import pytest

import pcm
from pcm.domain.events import EventType
from pcm.domain.reasons import Code
from tests.end_to_end import manual


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("Reason codes", set(Code)),
        ("Event types", set(EventType)),
        ("States", set(pcm.JobState)),
        ("Errors", {each.code for each in manual.ERRORS if each is not pcm.PcmError}),
        ("The Python client", {name for name in dir(pcm.Client) if not name.startswith("_")}),
    ],
)
def test_a_table_names_all_that_exist_and_nothing_else(title, names):
    assert manual.first_column(title) == names
