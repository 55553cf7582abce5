import os
import time

import pytest

from pcm import InvalidInput, liveness


def test_the_pulse_stops_with_the_loop_but_not_for_a_lost_broker(tmp_path):
    path, process = tmp_path / "pulse", liveness.LivenessFile()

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
        liveness.check()
    path = tmp_path / "pulse"
    monkeypatch.setenv("PCM_PULSE_FILE", str(path))
    assert not liveness.check().healthy
    path.touch()
    assert liveness.check().healthy
    os.utime(path, (time.time() - 61,) * 2)
    assert not liveness.check().healthy
