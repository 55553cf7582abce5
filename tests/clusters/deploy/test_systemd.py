import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clusters.deploy import tools

pytestmark = pytest.mark.cluster

UNITS = tools.DEPLOY / "systemd"


def test_systemd_has_nothing_to_say_about_the_units(tmp_path):
    for unit in UNITS.iterdir():
        text = unit.read_text().replace("/opt/pcm/bin", str(Path(sys.executable).parent))
        (tmp_path / unit.name).write_text(text)
    names = [str(tmp_path / each.name.replace("@", "@east")) for each in UNITS.iterdir()]
    done = tools.run("systemd-analyze", "verify", "--man=no", *names)
    # It only warns of a misspelt key, and may also warn of the host's own units.
    ours = [line for line in done.stderr.splitlines() if "pcm" in line]
    assert (done.returncode, ours) == (0, [])


@pytest.mark.parametrize(("login", "starts"), [(None, False), ("admin:", False), ("a:b", True)])
def test_flower_starts_only_with_a_password(login, starts):
    (guard,) = re.findall(r"ExecStartPre=(.*)", (UNITS / "pcm-flower.service").read_text())
    env = {"FLOWER_BASIC_AUTH": login} if login else {}
    assert (subprocess.run(guard, shell=True, env=env).returncode == 0) == starts
