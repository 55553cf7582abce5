import os
import time

import pytest

from pcm import InvalidInput, pulse


def test_the_pulse_stops_with_the_loop_but_not_for_a_lost_broker(tmp_path):
    path, process = tmp_path / "pulse", pulse.Pulse()

    def touches():
        path.unlink(missing_ok=True)
        process.touch(path)
        return path.exists()

    assert touches()
    process.turn()
    assert [touches(), touches()] == [True, False]
    process.wait_for_broker()
    assert [touches(), touches()] == [True, True]


def test_a_pulse_counts_for_a_minute(tmp_path, monkeypatch):
    with pytest.raises(InvalidInput, match="PCM_PULSE_FILE"):
        pulse.check()
    path = tmp_path / "pulse"
    monkeypatch.setenv("PCM_PULSE_FILE", str(path))
    assert not pulse.check().healthy
    path.touch()
    assert pulse.check().healthy
    os.utime(path, (time.time() - 61,) * 2)
    assert not pulse.check().healthy
