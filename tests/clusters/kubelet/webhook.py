"""An admission webhook. It applies to each pod the JSON patch that is encoded in its URL's path."""

import base64
import json
import ssl
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ADDRESS = ("127.0.0.1", 8443)


def url_for(name, patch):
    """Each reply carries the name as a warning, which shows that the webhook was called."""
    return "https://{}:{}/{}/{}".format(*_ADDRESS, name, json.dumps(patch).encode().hex())


def serve():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("tls.crt", "tls.key")
    server = ThreadingHTTPServer(_ADDRESS, _Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.serve_forever()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        _, name, encoded = self.path.partition("?")[0].split("/")
        request, patch = review.pop("request"), json.loads(bytes.fromhex(encoded))
        if "initContainers" not in request["object"]["spec"]:
            patch.insert(0, {"op": "add", "path": "/spec/initContainers", "value": []})
        review["response"] = {
            "uid": request["uid"],
            "warnings": [name],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": base64.b64encode(json.dumps(patch).encode()).decode(),
        }
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
