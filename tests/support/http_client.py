"""Fixtures for tests of the HTTP client, and ways to switch its hooks into urllib3 off."""

import select
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, closing, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest
from urllib3 import poolmanager
from urllib3.connection import HTTPConnection, HTTPSConnection

from pcm.platforms import HttpClient, HttpSettings, Request, Site, urllib3_hooks
from tests.support.scripted_server import ScriptedServer

READ = Request("GET", "/jobs")
CREATE = Request("POST", "/jobs", json={"name": "a"}, creating=True)
HANG_UP = ()

HOOKS = ["pool_classes_by_scheme", "ConnectionCls", "_new_conn", "response_class"]


def disable_hook(monkeypatch, hook):
    """Behave like a release of the library that ignores this hook."""
    if hook == "pool_classes_by_scheme":
        monkeypatch.setattr(urllib3_hooks, "_POOLS", poolmanager.pool_classes_by_scheme)
    elif hook == "ConnectionCls":
        monkeypatch.setattr(urllib3_hooks._Pool, hook, HTTPConnection)
        monkeypatch.setattr(urllib3_hooks._SecurePool, hook, HTTPSConnection)
    else:
        monkeypatch.delattr(urllib3_hooks._Connection, hook)


def use_proxy(monkeypatch, url):
    """Send even loopback traffic through this proxy, which the client would otherwise skip."""
    monkeypatch.setattr("pcm.platforms.http._proxy_for", lambda site_url: url)


class Settings(HttpSettings):
    def connect(self, site):
        raise NotImplementedError


class _TunnelHandler(StreamRequestHandler):
    def handle(self):
        port = int(self.rfile.readline().split()[1].rpartition(b":")[2])
        while self.rfile.readline().strip():
            pass
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as site:
            self.wfile.write(b"HTTP/1.1 200 -\r\n\r\n")
            other_end = {site: self.connection, self.connection: site}
            while data := (source := select.select(other_end, [], [])[0][0]).recv(65536):
                other_end[source].sendall(data)


@pytest.fixture
def tunnel():
    """The URL of a proxy that serves CONNECT, to loopback ports only."""
    with ThreadingTCPServer(("127.0.0.1", 0), _TunnelHandler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.005,)).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def connect(server, tmp_path):
    with ExitStack() as stack:

        def connect(before_request=lambda creating: None, sign=None, **settings):
            site = Site(name="east", prefix="pcm", home=tmp_path, before_request=before_request)
            settings = Settings(**{"type": "test", "url": server.url, **settings})
            return stack.enter_context(closing(HttpClient(settings, site, sign=sign)))

        yield connect


@pytest.fixture
def bound_port():
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        yield sock


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        " -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


@pytest.fixture
def secure_server(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    with ScriptedServer(context) as server:
        yield server
