"""Passes HTTP requests to a real server, through the faults that the emulators have."""

import http.client
import ssl
from contextlib import closing

from pcm.emulators.faults import Faults
from pcm.emulators.messages import Response, error_page
from pcm.emulators.server import HOST, Server


class HttpRelay:
    """Stands before the server on `port`. Use it with `with`, and point the client at `url`.

    Every POST but a dry run is the operation `create`. With a `certificate`, the server is spoken
    to in TLS.
    """

    def __init__(self, port, certificate=None):
        self._upstream = port
        self._tls = ssl.create_default_context(cafile=certificate) if certificate else None
        self.faults = Faults(lambda: ("create", "other"), error_page, self._follow_outage)

    def __enter__(self):
        self._server = Server(0, self._respond)
        self._server.listen()
        self.url = f"http://{HOST}:{self._server.port}"
        return self

    def __exit__(self, *exception):
        self._server.refuse()
        self.faults.close()
        self._server.close()

    def _follow_outage(self):
        if self.faults.outage:
            self._server.refuse()
        else:
            self._server.listen()

    def _respond(self, request):
        creates = request.method == "POST" and "dryRun=" not in request.query_string
        operation = "create" if creates else "other"
        return self.faults.apply(operation, (), lambda: self._forward(request))

    def _forward(self, request):
        if self._tls:
            connection = http.client.HTTPSConnection(HOST, self._upstream, context=self._tls)
        else:
            connection = http.client.HTTPConnection(HOST, self._upstream)
        connection.timeout = 60
        target = f"{request.path}?{request.query_string}".removesuffix("?")
        headers = {**request.headers, "Accept-Encoding": "identity"}
        with closing(connection):
            connection.request(request.method, target, request.body or None, headers)
            reply = connection.getresponse()
            content_type = reply.getheader("Content-Type", "text/plain")
            return Response(reply.status, reply.read(), {"Content-Type": content_type})
