"""Runs each test against every platform ("subject") that has the features which it `needs`."""

import logging
import runpy
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.contract import FEATURES, Rig

SUBJECTS = {
    file.stem: runpy.run_path(str(file))["SUBJECT"]
    for file in sorted(Path(__file__).with_name("subjects").glob("*.py"))
}


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*features): what a contract case asks of a subject")
    config.addinivalue_line("markers", "kinds(*kinds): the only kinds that a case is for")


def pytest_generate_tests(metafunc):
    needs = {each for mark in metafunc.definition.iter_markers("needs") for each in mark.args}
    assert needs.union(*(each.features for each in SUBJECTS.values())) <= FEATURES.keys()
    eligible = {name: each for name, each in SUBJECTS.items() if needs <= each.features}
    if "kind" in metafunc.fixturenames:
        kinds_mark = metafunc.definition.get_closest_marker("kinds")
        cases = [
            pytest.param(subject, kind, id=f"{name}-{kind}", marks=subject.marks)
            for name, subject in eligible.items()
            for kind in subject.works
            if kinds_mark is None or kind in kinds_mark.args
        ]
        metafunc.parametrize(("subject", "kind"), cases)
    else:
        cases = [pytest.param(each, id=name, marks=each.marks) for name, each in eligible.items()]
        metafunc.parametrize("subject", cases)


@pytest.fixture
def connect(subject, tmp_path, request, caplog):
    """Return a function that builds a rig, whose adapter has these settings and the stage's."""
    caplog.set_level(logging.DEBUG)
    with subject.stage(tmp_path, request) as stage, ExitStack() as stack:
        yield lambda **settings: stack.enter_context(closing(Rig(subject, stage, **settings)))


@pytest.fixture
def rig(connect):
    return connect()
