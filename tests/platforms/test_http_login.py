import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcm.platforms import BadCredentials, OutcomeUnknown, Secret, Unreachable
from pcm.platforms.login import Login, TokenExpired


class Platform:
    def __init__(self, file):
        self.file = file
        self.file.write_text("right")
        self.now = 0
        self.down = False
        self.tried = []
        self.login = Login(Secret(file=file), self.log_in, lambda: self.now)

    def log_in(self, password):
        self.tried.append(password)
        if self.down:
            raise Unreachable("down")
        if password != "right":
            raise BadCredentials("wrong password")
        return "the same token every time"


@pytest.fixture
def platform(tmp_path):
    return Platform(tmp_path / "password")


def test_ten_expiries_with_50_calls_in_flight_cost_ten_logins(platform):
    in_flight = threading.Barrier(50, timeout=30)

    def call(_):
        sends = []

        def send(token):
            sends.append(token)
            if len(sends) == 1:
                in_flight.wait()
                raise TokenExpired("expired")
            return len(sends)

        return platform.login.call(send)

    with ThreadPoolExecutor(50) as threads:
        for _ in range(10):
            assert list(threads.map(call, range(50))) == [2] * 50
    assert len(platform.tried) == 1 + 10


@pytest.mark.parametrize(("error", "sends"), [(TokenExpired, 2), (OutcomeUnknown, 1)])
def test_only_an_expired_token_is_sent_a_second_time(platform, error, sends):
    sent = []

    def send(token):
        sent.append(token)
        raise error("no")

    with pytest.raises(error):
        platform.login.call(send)
    assert len(sent) == sends


def test_a_rejected_secret_is_not_tried_for_ten_minutes(platform):
    platform.file.write_text("wrong")
    for platform.now, logins in [(0, 1), (1, 1), (599, 1), (600, 2), (601, 2)]:
        with pytest.raises(BadCredentials, match="wrong password"):
            platform.login.call(str)
        assert len(platform.tried) == logins


def test_a_changed_secret_is_tried_at_once_but_not_an_earlier_wrong_one(platform):
    for password in ("wrong", "worse", "wrong"):
        platform.file.write_text(password)
        with pytest.raises(BadCredentials):
            platform.login.call(str)
    platform.file.write_text("right")
    assert platform.login.call(str)
    assert platform.tried == ["wrong", "worse", "right"]


def test_an_outage_does_not_count_against_the_secret(platform):
    platform.down = True
    with pytest.raises(Unreachable):
        platform.login.call(str)
    platform.down = False
    assert platform.login.call(str)
