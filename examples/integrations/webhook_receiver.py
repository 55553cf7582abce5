"""Receive PCM's webhooks, and print each job's progress. It needs `standardwebhooks`.

WEBHOOK_SECRET=whsec_... python webhook_receiver.py 8080
"""

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

MAX_BYTES = 16 * 2**20

verifier = Webhook(os.environ["WEBHOOK_SECRET"])
# A real service keeps this in its database, in the transaction that acts on the event.
last_event: dict[str, int] = {}


class Receiver(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self) -> None:
        try:
            size = int(self.headers.get("Content-Length", 0))
            body = self.rfile.read(size) if 0 < size <= MAX_BYTES else b""
            data = verifier.verify(body, dict(self.headers))["data"]
        except (ValueError, WebhookVerificationError):
            self.send_error(401)
            return
        event, job = data["event"], data["job"]
        # A delivery may be repeated. A job's event ids only rise, so a repeat has no higher id.
        if job and event["id"] > last_event.get(job["id"], 0):
            last_event[job["id"]] = event["id"]
            print(job["id"], job["key"], event["state"], sep="\t", flush=True)
        self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver) as server:
        print(f"listening on http://127.0.0.1:{server.server_port}/", flush=True)
        server.serve_forever()
