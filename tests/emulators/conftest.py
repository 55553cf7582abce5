import time

import pytest
import requests

from pcm.emulators.octopus import OctopusEmulator


class Caller:
    """Speaks the Octopus protocol with nothing but `requests`."""

    JOBS = "/v1/trainmanage/trainjob"

    def __init__(self, emu, session):
        self.emu = emu
        self.session = session

    def send(self, method, path, timeout=30, **options):
        url = f"{self.emu.url}/openaiserver{path}"
        return self.session.request(method, url, timeout=timeout, **options)

    def reply(self, method, path, **options):
        response = self.send(method, path, **options)
        assert response.status_code == 200
        return response.json()

    def payload(self, method, path, **options):
        reply = self.reply(method, path, **options)
        assert (reply["success"], reply["error"]) == (True, None)
        return reply["payload"]

    def refusal(self, method, path, **options):
        """Make a call that must be refused, and return the error's subcode and code."""
        reply = self.reply(method, path, **options)
        assert (reply["success"], reply["payload"]) == (False, None)
        return reply["error"]["subcode"], reply["error"]["code"]

    def log_in(self):
        body = {key: self.emu.settings()[key] for key in ("username", "password")}
        payload = self.payload("POST", "/v1/authmanage/token", json=body)
        self.session.headers["Authorization"] = f"Bearer {payload['token']}"
        return payload

    def body(self, name="pcm-1", role=(), **fields):
        counts = {"taskNumber": 1, "minFailedTaskCount": 1, "minSucceededTaskCount": 1}
        config = {"command": "python t.py", "resourceSpecId": "a100-1", **counts, **dict(role)}
        required = {"name": name, "resourcePool": "common-pool", "imageUrl": "example.test/torch"}
        return {**required, "config": [config], **fields}

    def create(self, name="pcm-1", **fields):
        return self.payload("POST", self.JOBS, json=self.body(name, **fields))["jobId"]

    def get(self, id):
        return self.payload("GET", f"{self.JOBS}/{id}")["trainJob"]

    def page(self, **query):
        return self.payload("GET", self.JOBS, params={"pageIndex": 1, "pageSize": 100, **query})

    def names(self, **query):
        return [job["name"] for job in self.page(**query)["trainJobs"] or []]


@pytest.fixture
def emu():
    with OctopusEmulator(run_for=None) as emulator:
        yield emulator


@pytest.fixture
def api(emu):
    with requests.Session() as session:
        session.trust_env = False
        caller = Caller(emu, session)
        caller.log_in()
        yield caller


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait
