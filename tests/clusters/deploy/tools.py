"""The programs that read the files in deploy/. None of them is given a server to talk to."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.servers import unavailable

REPOSITORY = Path(__file__).parents[3]
DEPLOY = REPOSITORY / "deploy"


def run(name, *arguments, env=None):
    search = os.pathsep.join([str(REPOSITORY / ".tools/deploy/bin"), *os.get_exec_path()])
    program = shutil.which(name, path=search) or unavailable(f"{name} is missing: run .ci/install")
    bare = {"PATH": os.defpath, "HOME": str(Path.cwd())}
    return subprocess.run(
        [program, *arguments], env=bare | (env or {}), capture_output=True, text=True, timeout=120
    )
