"""A cluster of one real node, as the tests see it from outside its namespaces."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

from tests.clusters.kubelet import cgroups, keeper, programs
from tests.clusters.kubelet.isolation import NODE_NAME
from tests.clusters.kubernetes.control_plane import ControlPlane
from tests.support.servers import HOST, unavailable
from tests.support.waiting import eventually


class Node(ControlPlane):
    """Use it with `with`. Its calls are an administrator's, as a `ControlPlane`'s are.

    Pods can write to the host only under `writable`. Each program's log is in `folder`.
    """

    name = NODE_NAME

    def __init__(self, writable):
        # No installation can mend such a host, so this is a skip in CI too.
        if reason := _why_unsupported():
            pytest.skip(f"this host cannot run a kubelet: {reason}")
        if missing := programs.missing():
            unavailable(f"{', '.join(missing)}: not installed (run .ci/install)")
        super().__init__()
        self._writable = writable

    def __enter__(self):
        with ExitStack() as stack:
            self.folder = Path(tempfile.mkdtemp(prefix="pcm-test-node-"))
            # The keeper removes the folder, unless it could not be started.
            stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.certificate, self.key = self.folder / "tls.crt", self.folder / "tls.key"
            self._make_credentials()
            self._start_keeper(stack)
            self._session = stack.enter_context(requests.Session())
            self._session.trust_env = False
            self._session.verify = str(self.certificate)
            self._session.headers["Authorization"] = f"Bearer {self._token}"
            self._await((self.folder / "started").exists)
            self._await(self._takes_pods)
            self._running = stack.pop_all()
        return self

    def _start_keeper(self, stack):
        with (
            socket.create_server((HOST, 0)) as listener,
            (self.folder / "node.log").open("wb") as log,
        ):
            self.port = listener.getsockname()[1]
            self.url = f"https://{HOST}:{self.port}"
            arguments = [self.folder, self._writable, str(listener.fileno())]
            process = subprocess.Popen(
                [sys.executable, "-B", "-m", keeper.__name__, *arguments],
                cwd=programs.REPOSITORY,
                env={"PATH": programs.PATH, "LC_ALL": "C"},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        # Leaving this closes the keeper's input, and waits until it has removed everything.
        stack.enter_context(process)

    def _takes_pods(self):
        """A new node has a taint until it is ready and the controllers have noticed."""
        reply = self.request("GET", f"/api/v1/nodes/{self.name}")
        return reply.ok and not reply.json()["spec"].get("taints")

    def _await(self, condition):
        def holds():
            assert "Traceback" not in (self.folder / "node.log").read_text(), "the node crashed"
            return condition()

        try:
            eventually(holds, timeout=150)
        except AssertionError as error:
            for log in sorted(self.folder.glob("*.log")):
                error.add_note(f"{log.name}:\n{log.read_text(errors='replace')[-2000:]}")
            raise


def _why_unsupported():
    if sys.platform != "linux":
        return "it does not run Linux"
    if reason := cgroups.why_unsupported():
        return reason
    if os.geteuid() != 0:
        return "the tests do not run as root"
    trial = subprocess.run(["unshare", *keeper.NAMESPACES, "true"], capture_output=True, text=True)
    if trial.returncode:
        return f"it allows no new namespaces ({trial.stderr.strip()})"
    return None
