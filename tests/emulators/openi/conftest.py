import pytest
import requests

from pcm.emulators.openi import OpenIEmulator

CREATE = "/alice/demo/ai_task/create"
TRAIN = {
    "job_type": "TRAIN",
    "cluster": "C2Net",
    "compute_source": "GPU",
    "spec_id": 12,
    "display_job_name": "pcm-1",
    "branch_name": "master",
    "boot_file": "train.py",
    "image_url": "images.example.test/torch:2",
}


class Caller:
    def __init__(self, emu):
        self.emu = emu
        self.token = emu.settings()["token"]

    def send(self, method, path, json=None, **query):
        with requests.Session() as session:
            session.trust_env = False
            headers = {"Authorization": f"token {self.token}"}
            url = f"{self.emu.url}/api/v1{path}"
            return session.request(
                method,
                url,
                params=query,
                json=json,
                headers=headers,
                timeout=30,
                allow_redirects=False,
            )

    def code(self, *call, **query):
        response = self.send(*call, **query)
        return response.json()["code"] if response.status_code == 200 else response.status_code

    def data(self, *call, **query):
        reply = self.send(*call, **query).json()
        assert (reply["code"], reply["msg"]) == (0, "ok")
        return reply["data"]

    def attempt(self, **fields):
        return self.code("POST", CREATE, {**TRAIN, **fields})

    def create(self, **fields):
        return str(self.data("POST", CREATE, {**TRAIN, **fields})["id"])

    def task(self, id):
        return self.data("GET", "/ai_task", id=id)["task"]

    def names(self, **query):
        rows = self.data("GET", "/ai_task/my_list", **query)["tasks"] or []
        return [row["task"]["display_job_name"] for row in rows]


@pytest.fixture
def emu():
    with OpenIEmulator(run_for=None) as emulator:
        yield emulator


@pytest.fixture
def api(emu):
    return Caller(emu)
