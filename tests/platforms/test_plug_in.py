"""The example in docs/writing-an-adapter.md, installed as the page says and run by real workers."""

import json
import re
import tomllib
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs

import pytest

import pcm.platforms
from pcm.emulators.base import Emulator
from pcm.emulators.faults import DropReply
from pcm.emulators.messages import Refusal, error_page, file_response, json_response
from pcm.emulators.routing import Route
from tests.support.shell import Shell
from tests.support.waiting import eventually

PAGE = (Path(__file__).parents[2] / "docs" / "writing-an-adapter.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))
WORDS = {"pending": "queued", "succeeded": "done", "failed": "error", "stopped": "cancelled"}


class Acme(Emulator):
    def settings(self):
        return {"type": "acme", "url": self.url, "token": self.secret}

    def error_response(self, code):
        return error_page(code)

    def routes(self):
        sizes = [{"id": "big", "gpu": "nvidia-a100", "gpus": 1, "price": 2.5}]
        handlers = [
            ("specs", "GET", "/sizes", lambda _: json_response(sizes)),
            ("create", "POST", "/jobs", self._create),
            ("list", "GET", "/jobs", self._list),
            ("get", "GET", "/jobs/{id}", lambda r: json_response(_record(self._job(r)))),
            ("stop", "POST", "/jobs/{id}/cancel", lambda r: json_response(self._job(r).stop())),
            ("logs", "GET", "/jobs/{id}/log", lambda r: file_response(r, self._job(r).log)),
        ]
        return [Route(*route, self._guarded(handler)) for *route, handler in handlers]

    def _guarded(self, handler):
        def handle(request):
            allowed = request.headers["Authorization"] == f"Bearer {self.secret}"
            return handler(request) if allowed else error_page(401)

        return handle

    def _job(self, request):
        if job := self.find_job(request.path_values["id"]):
            return job
        raise Refusal(error_page(410))

    def _create(self, request):
        body = json.loads(request.body)
        if any(job.name == body["name"] for job in self.jobs()):
            return error_page(409)
        job = self.create_job(body["name"], command=body["command"], env=body["env"])
        return json_response(_record(job))

    def _list(self, request):
        query = parse_qs(request.query_string)
        named = [job for job in self.jobs() if job.name.startswith(query["prefix"][0])]
        return json_response([_record(job) for job in named if job.active or "active" not in query])


def _record(job):
    return {"id": job.id, "name": job.name, "status": WORDS.get(job.phase, job.phase)}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """What pip would leave in site-packages."""
    (tmp_path / "pcm_acme.py").write_text(EXAMPLES["python"])
    ((group, entries),) = tomllib.loads(EXAMPLES["toml"])["project"]["entry-points"].items()
    info = tmp_path / "pcm_acme-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: pcm-acme\nVersion: 1.0\n")
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def test_the_example_adapter_runs_and_stops_jobs_and_survives_a_lost_reply(installed, monkeypatch):
    with Acme() as acme, closing(Shell()) as shell:
        monkeypatch.setenv("ACME_TOKEN", acme.secret)
        entry = EXAMPLES["yaml"].replace("https://acme.example.org", acme.url)
        Path("pcm.yaml").write_text(entry.replace("}\n", ", poll_interval: 200ms}\n"))
        fields = {"image": "img", "script": "train.py", "resources": {"card": "A100"}}
        shell.up()
        acme.faults.inject(DropReply())

        done = shell("run", shell.job(**fields, params={"tag": "a b"}))

        assert done.returncode == 0, done.stderr
        (job,) = acme.jobs()
        assert job.command == "python train.py '--tag=a b'"
        assert done.stdout == job.log.decode() != ""

        acme.run_for = None
        endless = shell.start("run", shell.job(**fields))
        eventually(lambda: len(acme.jobs()) == 2)
        endless.ctrl_c()
        assert endless.finish() == 1
        assert acme.jobs()[1].phase == "stopped"


def test_every_name_that_the_page_offers_is_exported():
    tables = PAGE.split("## Errors")[1]
    cells = re.findall(r"^\|([^|]*)\|", tables, re.MULTILINE)
    offered = {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}

    assert "HttpClient" in offered
    assert offered <= set(pcm.platforms.__all__)
    assert all(hasattr(pcm.platforms, name) for name in pcm.platforms.__all__)
