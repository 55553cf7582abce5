"""A small reverse proxy, which does what docs/serving.md asks of one."""

import http.client
import ssl
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

HOST = "127.0.0.1"
_HOP_BY_HOP = {"connection", "transfer-encoding", "content-length"}


class ReverseProxy(ThreadingHTTPServer):
    """Offers `upstream` at `url`, which ends with the prefix. With a `certificate` it speaks TLS.

    It replaces `Host`, as many proxies do. The headers in `adds` replace those of each request.
    """

    def __init__(self, prefix="", certificate=None):
        super().__init__((HOST, 0), _Forwarder)
        self.prefix, self.upstream, self.adds = prefix, None, {}
        self.requests = []
        """The line and the headers of each request, as one text."""
        self.outside = []
        """The paths that were asked for outside the prefix."""
        self.origin = f"{'https' if certificate else 'http'}://{HOST}:{self.server_port}"
        self.url = self.origin + prefix
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_name("key.pem"))
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Forwarder(BaseHTTPRequestHandler):
    def handle(self):
        # A browser drops connections as it pleases.
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        proxy = self.server
        proxy.requests.append(f"{self.requestline}\n{self.headers}")
        if not self.path.startswith(f"{proxy.prefix}/"):
            proxy.outside.append(self.path)
            self.send_error(404)
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        path = self.path.removeprefix(proxy.prefix)
        with closing(http.client.HTTPConnection(urlsplit(proxy.upstream).netloc)) as upstream:
            upstream.request(self.command, path, body, headers | proxy.adds)
            reply = upstream.getresponse()
            content = reply.read()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in _HOP_BY_HOP:
                self.send_header(name, value)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass
