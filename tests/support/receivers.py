"""A webhook's receiver, which checks each request with the standard's own library."""

import base64

from standardwebhooks import Webhook

from tests.support.scripted_server import ScriptedServer, reply

SECRET = "whsec_" + base64.b64encode(b"a key that only these tests use.").decode()


class Receiver(ScriptedServer):
    def settings(self, **more):
        return {"url": f"{self.url}/hooks/?tenant=1", "secret": SECRET} | more

    def say(self, status, headers=None):
        self.answer = lambda _: reply(b"", status, headers)

    def payloads(self, secret=SECRET):
        return [Webhook(secret).verify(x.body, dict(x.headers)) for x in list(self.received)]

    def states(self, job_id):
        events = (payload["data"]["event"] for payload in self.payloads())
        return [event["state"] for event in events if event["job_id"] == job_id]
