"""Which tracebacks a worker's log keeps."""

import logging

import pytest
from billiard.exceptions import RestartFreqExceeded
from redis.exceptions import OutOfMemoryError

from workers.log_format import TextFormat, _shorten_broker_error


@pytest.mark.parametrize(
    ("error", "is_kept"),
    [
        (OutOfMemoryError("full"), False),
        (RestartFreqExceeded("5 in 1s"), False),
        (KeyError(), True),
    ],
)
def test_only_trouble_with_the_broker_loses_its_traceback(error, is_kept):
    with pytest.raises(type(error)) as caught:
        raise error
    failure = (caught.type, error, caught.tb)
    record = logging.LogRecord("celery", logging.ERROR, "", 0, "it failed", (), failure)

    assert _shorten_broker_error(record)
    assert ("Traceback" in TextFormat().format(record)) is is_kept
