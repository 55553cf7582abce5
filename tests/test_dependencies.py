"""The declared dependencies are enough to run PCM, and allow only what its hooks were tested on."""

import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LOADED_ON_DEMAND = "workers.duties, kombu.transport.redis, celery.backends.redis, flower.app"


def installed_by(lines, extras=()):
    """Yield the name of every package that these requirements install, directly or not."""
    for wanted in map(Requirement, lines):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": x}) for x in ("", *extras)):
            yield canonicalize_name(wanted.name)
            yield from installed_by(metadata.requires(wanted.name) or (), wanted.extras)


def test_production_needs_nothing_that_only_the_development_tools_bring():
    declared = {"pcm", *installed_by(PROJECT["dependencies"])}
    absent = [
        module
        for module, owners in metadata.packages_distributions().items()
        if declared.isdisjoint(map(canonicalize_name, owners))
    ]
    assert "pytest" in absent
    program = f"import sys; sys.modules |= dict.fromkeys({absent}); import {LOADED_ON_DEMAND}"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def specifier(lines, library):
    return next(each for each in map(Requirement, lines) if each.name == library).specifier


@pytest.mark.parametrize("library", ["celery", "kombu", "requests", "urllib3", "flower", "typer"])
def test_a_library_with_hooks_is_bound_to_the_minor_series_that_is_tested(library):
    (pin,) = specifier((ROOT / "constraints.txt").read_text().splitlines(), library)
    major, minor = Version(pin.version).release[:2]

    bounds = specifier(PROJECT["dependencies"], library)

    assert bounds == f">={major}.{minor},<{major}.{minor + 1}"
    assert metadata.version(library) in bounds
