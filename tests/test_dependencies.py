import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
LOADED_ON_DEMAND = "workers.duties, kombu.transport.redis, celery.backends.redis, flower.app"


def installed_by(lines, extras=()):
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
