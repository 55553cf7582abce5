import os
import time

import pytest

from pcm import InvalidInput, liveness


def test_the_file_is_touched_while_the_loop_runs_or_waits_for_the_broker(tmp_path):
    path, liveness_file = tmp_path / "pulse", liveness.LivenessFile()

    def touches():
        path.unlink(missing_ok=True)
        liveness_file.touch(path)
        return path.exists()

    assert touches()
    liveness_file.record_loop()
    assert [touches(), touches()] == [True, False]
    liveness_file.record_waiting_for_broker()
    assert [touches(), touches()] == [True, True]


def test_a_touch_counts_for_a_minute(tmp_path, monkeypatch):
    with pytest.raises(InvalidInput, match="PCM_PULSE_FILE"):
        liveness.check()
    path = tmp_path / "pulse"
    monkeypatch.setenv("PCM_PULSE_FILE", str(path))
    assert not liveness.check().healthy
    path.touch()
    assert liveness.check().healthy
    os.utime(path, (time.time() - 61,) * 2)
    assert not liveness.check().healthy
