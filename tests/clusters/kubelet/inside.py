"""The first process in the node's namespaces. When it ends, the kernel kills all the others."""

import os
import socket
import ssl
import sys
import threading
import urllib.request
from contextlib import suppress
from pathlib import Path

from tests.clusters.kubelet import daemons, webhook
from tests.clusters.kubelet.isolation import isolate
from tests.support.waiting import eventually


def main(folder, writable, listener):
    isolate(folder, writable)
    os.chdir(folder)
    os.environ["HOME"], os.environ["TMPDIR"] = str(folder), "/run"
    daemons.start_api_server()
    daemons.start_containerd()
    eventually(_api_is_ready, timeout=150)
    daemons.start_api_clients()
    _in_background(webhook.serve)
    _in_background(_relay, listener)
    (folder / "started").touch()
    # Containerd's shims leave their parent, and so become this process's children.
    while True:
        os.wait()


def _api_is_ready():
    url = "https://{}:{}/readyz".format(*daemons.API_ADDRESS)
    context = ssl.create_default_context(cafile="tls.crt")
    with suppress(OSError), urllib.request.urlopen(url, timeout=10, context=context):
        return True


def _relay(listener):
    """Pass connections on to the API server. The listener was opened on the host's loopback."""
    while True:
        _in_background(_connect, listener.accept()[0])


def _connect(client):
    with client, socket.create_connection(daemons.API_ADDRESS) as server:
        replies = _in_background(_copy, server, client)
        _copy(client, server)
        replies.join()


def _copy(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while data := source.recv(65536):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), socket.socket(fileno=int(sys.argv[3])))
