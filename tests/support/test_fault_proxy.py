import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

from tests.support.fault_proxy import FaultProxy
from tests.support.servers import HOST


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append(body)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def self_signed(folder):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    options += f" -addext subjectAltName=IP:{HOST} -keyout key -out certificate"
    subprocess.run(["openssl", "req", *options.split()], cwd=folder, check=True)
    return str(folder / "certificate"), str(folder / "key")


@pytest.fixture(params=["plain", "tls"])
def site(request, tmp_path):
    """The proxy, a function that posts through it, and the bodies that reached the server."""
    files = self_signed(tmp_path) if request.param == "tls" else ()
    with ThreadingHTTPServer((HOST, 0), Echo) as server, requests.Session() as session:
        server.received = []
        session.trust_env = False
        if files:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*files)
            server.socket = context.wrap_socket(server.socket, server_side=True)
            session.verify = files[0]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with FaultProxy(server.server_port, *files) as proxy:

            def post(path, body):
                return session.post(proxy.url + path, data=body, timeout=30).content

            yield proxy, post, server.received
        server.shutdown()


def test_only_the_chosen_request_loses_its_reply_and_it_still_arrives(site):
    proxy, post, received = site
    large = b"x" * 500_000
    proxy.lose_reply(b"POST /submit")

    assert post("/other", b"one") == b"one"
    with pytest.raises(requests.ConnectionError):
        post("/submit", b"two")
    assert post("/submit", large) == large

    assert received == [b"one", b"two", large]
    assert (proxy.lost_replies, proxy.count(b"POST /submit")) == (1, 2)


def test_nothing_arrives_during_an_outage_even_over_an_open_connection(site):
    proxy, post, received = site
    post("/", b"before")

    with proxy.outage(), pytest.raises(requests.ConnectionError):
        post("/", b"during")
    post("/", b"after")

    assert received == [b"before", b"after"]


@pytest.mark.parametrize("closer", ["client", "server"])
def test_either_side_may_hang_up_without_an_error_in_the_proxy(site, closer, caplog):
    proxy, _, _ = site
    headers = {"Connection": "close"} if closer == "server" else {}
    for _ in range(5):
        with requests.Session() as session:
            session.trust_env, session.verify = False, proxy.certificate
            assert session.post(proxy.url, b"text", headers=headers, timeout=30).text == "text"

    proxy.go_down()

    assert caplog.text == ""
