"""Collects the environment variables that PCM reads, by watching it look them up."""

import os
import sys
from importlib import import_module
from unittest import mock

import pcm
from pcm.platforms import HttpClient, HttpSettings, Site
from tests.compatibility.surface.running import run_module


class _Settings(HttpSettings):
    def connect(self, site):
        raise NotImplementedError


def collect():
    names, look_up = set(), type(os.environ).__getitem__

    def watch(environment, name):
        frame = sys._getframe(1)
        while frame.f_globals["__name__"] in ("os", "collections.abc"):
            frame = frame.f_back
        if frame.f_globals["__name__"].split(".")[0] in ("pcm", "workers", "celeryconfig"):
            names.add(name)
        return look_up(environment, name)

    with mock.patch.object(type(os.environ), "__getitem__", watch):
        _read_variables()
    # The Celery app looks its own variables up only to drop them.
    yield from (f"{name}: is read" for name in names if not name.startswith("CELERY_"))


def _read_variables():
    import_module("workers")
    run_module("pcm", "health", "--live")
    with mock.patch.object(pcm.Client, "list", side_effect=ZeroDivisionError):
        run_module("pcm", "list")
    site = Site(name="east", prefix="pcm", home=None)
    HttpClient(_Settings(type="sample", url="https://127.0.0.1"), site).close()
