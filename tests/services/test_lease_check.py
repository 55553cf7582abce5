from concurrent.futures import ThreadPoolExecutor

import pytest

from pcm.services.worker.lease_check import LeaseCheck, Withheld


def test_each_thread_is_checked_against_its_own_create():
    check = LeaseCheck()

    def create_without_the_lease():
        with check.applying(lambda: False):
            check.require()

    with check.applying(lambda: True), ThreadPoolExecutor(1) as other_thread:
        assert isinstance(other_thread.submit(create_without_the_lease).exception(), Withheld)
        check.require()


def test_a_creating_request_outside_any_create_is_never_let_through():
    check = LeaseCheck()
    with check.applying(lambda: True):
        check.require()

    with pytest.raises(RuntimeError, match="the thread that runs `create`"):
        check.require()
