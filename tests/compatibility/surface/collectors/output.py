"""Collects what a running installation gives out, on a tour of every command and public task.

That is the keys of its JSON, exit statuses, CSV headings, metrics, log fields and the variables
that jobs get. A key under a null or in an empty list cannot be seen, so the tour fills each one
somewhere. It has to see the same keys every time: a command that changes a job runs while there
are no workers to change it further.
"""

import dataclasses
import json
import os
import re
import shlex
from pathlib import Path
from unittest import mock

from prometheus_client.parser import text_string_to_metric_families

import pcm
from tests.compatibility.surface.installation import Installation
from tests.compatibility.surface.json_shapes import key_lines, type_lines
from tests.compatibility.surface.running import run_module
from tests.support.scripted_server import reply
from tests.support.waiting import eventually

_IMAGE = "registry.example.org/ml/torch:2.1"
_TRAINING = {
    "user": "alice",
    "name": "fit",
    "script": "train.py",
    "params": {"lr": "1e-4"},
    "resources": {"card": "A100"},
    "max_runtime": "1h",
}
_FIELDS = ("image", "code", "dataset", "model", "output")
_REFERENCES = {
    "octopus": (_IMAGE, "algo-7f3a:V1", "ds-19c2:V3", "m1:V1", None),
    "c2net": (_IMAGE, *(f"s3://vision/{name}" for name in _FIELDS[1:])),
    "cloudbrain": (_IMAGE, *(f"/userhome/{name}" for name in _FIELDS[1:])),
    "modelarts": ("ml/torch:2.1", *(f"s3://vision/{name}" for name in _FIELDS[1:])),
}


def _job(platform="octopus", **fields):
    references = dict(zip(_FIELDS, _REFERENCES[platform], strict=True))
    return _TRAINING | references | {"platforms": platform} | fields


_LOCAL = {"user": "alice", "command": "env", "dataset": ".", "model": ".", "platforms": "local"}
_NOTEBOOK = _job(kind="notebook", script=None, params=None, model=None, image="img1")
_SWEEP = _job(sweep={"grid": {"seed": [1, 2]}, "max_parallel": 2})


def collect():
    with Installation() as installation:
        tour = _Tour(installation)
        try:
            tour.run()
        finally:
            yield from tour.lines


class _Tour:
    def __init__(self, installation):
        self.installation, self.client = installation, installation.client
        self.lines = set()

    def run(self):
        self.set_up()
        logging = {"PCM_LOG_FORMAT": "json", "PCM_PULSE_FILE": "pulse"}
        with (
            self.installation.background(
                "up", "up", "--json", "--log-level=info", env=logging
            ) as up,
            self.installation.background(
                "serve", "metrics", "--serve=127.0.0.1:0", "--json"
            ) as serve,
        ):
            self.keys("pcm up --json", json.loads(self.installation.first_line("up", up)))
            served = json.loads(self.installation.first_line("serve", serve))
            self.keys("pcm metrics --serve --json", served)
            self.run_jobs()
            self.send_tasks()
            self.ask_platforms()
            self.fill_the_views()
        self.lines.add(f"pcm up: exits with {up.returncode} after SIGTERM")
        self.read_logs_and_webhooks()
        self.read_views()
        self.change_jobs()
        self.administer()
        self.fail()

    # Ways to observe

    def keys(self, subject, value):
        self.lines.update(key_lines(subject, value))

    def command(self, words, arguments="", *, statuses=(0,)):
        """Run `pcm WORDS ARGUMENTS --json`, note the keys of its result, and return that."""
        done = run_module("pcm", *words.split(), *shlex.split(str(arguments)), "--json")
        assert done.status in statuses, f"`pcm {words} {arguments}` gave {done}"
        result = json.loads(done.stdout)
        self.keys(f"pcm {words} --json", result)
        return result

    def task(self, name, **arguments):
        answer = self.installation.send_task(name, **arguments)
        self.keys(f"task {name}", answer)
        return answer

    def objects(self, *values):
        """Note the JSON of each exported object among these values, or inside one of them."""
        for value in values:
            if isinstance(value, list | tuple):
                self.objects(*value)
                continue
            name = type(value).__name__
            if name in pcm.__all__ and hasattr(value, "to_json"):
                result = json.loads(json.dumps(value.to_json()))
                self.keys(f"pcm.{name}.to_json()", result)
                self.lines.update(type_lines(f"pcm.{name}.to_json()", result))
            if dataclasses.is_dataclass(value):
                self.objects(*vars(value).values())

    def file(self, document):
        path = Path(f"document-{len(list(Path().glob('document-*')))}.json")
        path.write_text(json.dumps(document))
        return path

    # With workers

    def set_up(self):
        self.command("--version")
        self.command("init", "--config new.yaml")
        self.command("completion", "bash")
        self.command("db upgrade")
        self.command("orgs add", "vision --member alice")

    def run_jobs(self):
        client = self.client
        eventually(lambda: sum(bool(each.synced_at) for each in client.platforms()) == 5)
        limits = "--jobs 50 --cards 50 --budget 9000 --expires 1d"
        self.command("quota set", f"--user alice --platform octopus {limits}")
        self.command("quota set", "--user bob --jobs 0")
        finished = client.submit_many([*map(_job, _REFERENCES), _LOCAL])
        self.finished, self.local = finished[0].id, finished[-1].id
        self.notebook = client.submit(_NOTEBOOK).id
        self.sweep = client.submit_sweep(_SWEEP).id
        failing = self.file(_LOCAL | {"command": "false"})
        self.failed = self.command("run", failing, statuses=(1,))["id"]
        self.lines.add("pcm run: exits with 1 when the job fails")
        self.command("wait", f"{self.notebook} --until ready --timeout 60s")
        self.command("wait", f"{self.sweep} {' '.join(job.id for job in finished)} --timeout 60s")

        # A remote job that has this installation's prefix and no attempt is a stray.
        name = client.get(self.finished).attempts[0].remote_name
        self.installation.emulators["octopus"].add_job(f"{name}0")
        for platform, emulator in self.installation.emulators.items():
            sent = json.dumps([job.request for job in emulator.jobs()])
            self.job_variables(platform, re.findall(r"\bPCM_[A-Z_]+", sent))
        log = self.command("logs", f"{self.local} --follow")["text"]
        self.job_variables("local", re.findall(r"^(PCM_\w+|PYTHONUNBUFFERED)=", log, re.MULTILINE))
        self.command("logs", f"{self.sweep} --follow")
        self.objects(client.logs(self.local))

    def job_variables(self, platform, names):
        self.lines.update(f"a job on {platform}: gets the variable {name}" for name in names)

    def send_tasks(self):
        saved = self.task("pcm.schedule", document=_job(key="job", hold=True))["id"]
        self.task("pcm.stop", job_id=saved, by="olga")
        self.task("pcm.schedule_sweep", document=_SWEEP | {"key": "sweep", "hold": True})
        # It waits for a job that stays saved, so it gets no attempt after its release.
        first = self.client.submit(_job(hold=True)).id
        second = self.client.submit(_job(hold=True, after=first)).id
        self.task("pcm.release", job_id=second, data=None)
        for each in (self.failed, self.sweep):
            self.task("pcm.status", job_id=each)
            self.task("pcm.stop", job_id=each)
        self.task("pcm.logs", job_id=self.local, offset=0, replica=0)
        self.task("pcm.refuse", why="it is malformed")
        self.task("pcm.status", job_id="k3f1c0de5a7b")

    def ask_platforms(self):
        self.command("open", self.notebook)
        for listing in ("images", "datasets", "algorithms"):
            self.command(f"platforms {listing}", "octopus")
        self.command("platforms show", "c2net")
        self.command("specs sync", "octopus")
        self.objects(self.client.overview("c2net"), self.client.images("octopus"))
        self.objects(self.client.sync_specs("octopus"))
        # On a busy machine a check may fail, and its JSON has the same keys.
        self.command("doctor", statuses=(0, 1))
        with mock.patch.dict(os.environ, PCM_PULSE_FILE="pulse"):
            self.command("health --live", statuses=(0, 1))
        self.command("health", "pcm.control", statuses=(0, 1))
        self.command("plan", self.file(_job()))
        self.objects(self.client.plan(_job()))

    def fill_the_views(self):
        client = self.client
        self.command("platforms cordon", "cloudbrain --reason repairs --for 1h")
        # From here on the receiver fails, which leaves a pending delivery to look at.
        eventually(lambda: client.deliveries(state="delivered", job_id=self.failed))
        self.installation.receiver.answer = lambda _: reply(status=500)
        self.waiting = client.submit(_job("cloudbrain")).id
        eventually(lambda: any(each.reason for each in client.snapshot().waits))
        eventually(lambda: any(each.strays for each in client.platforms()))
        eventually(lambda: client.webhooks()[0].problem)

    # Without workers

    def read_logs_and_webhooks(self):
        for line in Path("up.err").read_text().splitlines():
            if line.startswith("{") and "exception" not in (fields := json.loads(line)):
                self.keys("a line of the workers' log", fields)
        for request in self.installation.receiver.received:
            self.keys("a webhook's request", json.loads(request.body))
            signed = (name.lower() for name in request.headers if "webhook" in name.lower())
            self.lines.update(f"a webhook's request: has the header {name}" for name in signed)

    def read_views(self):
        client = self.client
        for each in (self.failed, self.sweep):
            self.command("status", each)
        self.command("why", self.waiting)
        self.command("plan", self.file(_job("cloudbrain")))
        self.command("sweep status", self.sweep)
        self.command("sweep export", self.sweep)
        self.command("platforms show", "octopus")
        for words in ("list", "events", "top", "metrics", "platforms list", "specs list"):
            self.command(words)
        for words in ("specs queues", "quota list", "quota show", "ledger list", "webhooks list"):
            self.command(words)
        self.command("webhooks deliveries", "--limit 0")
        for grouping in ("user", "org", "platform", "job"):
            self.command("usage", f"--by {grouping}")
            self.csv_headings(f"usage --by {grouping} --csv")
            self.objects(client.usage(group_by=grouping))
        self.csv_headings("ledger list --csv")
        self.csv_headings("sweep export", self.sweep)
        followed = run_module("pcm", "events", self.failed, "--follow", "--json").stdout
        self.keys("pcm events --follow --json", json.loads(followed.splitlines()[0]))

        self.objects(client.list(), client.events(), client.snapshot(), client.platforms())
        self.objects(client.specs(), client.queues(), client.quotas(), client.accounts())
        self.objects(client.ledger(), client.webhooks(), client.deliveries(limit=None))
        self.objects(client.why(self.waiting), client.get_sweep(self.sweep))
        self.objects(pcm.read_job(self.file(_job())), pcm.read_sweep(self.file(_SWEEP)))
        for family in text_string_to_metric_families(client.metrics()):
            self.lines.add(f"metric {family.name}: is a {family.type}")
            for sample in family.samples:
                self.lines.add(f"metric {family.name}: has the series {sample.name}")
                self.lines.update(f"metric {family.name}: has the label {x}" for x in sample.labels)

    def csv_headings(self, words, *arguments):
        headings = run_module("pcm", *words.split(), *arguments).stdout.splitlines()[0]
        if headings.startswith("\N{BOM}"):
            self.lines.add(f"pcm {words}: starts with a byte-order mark")
        for position, heading in enumerate(headings.removeprefix("\N{BOM}").split(","), 1):
            self.lines.add(f"pcm {words}: has {heading} in column {position}")

    def change_jobs(self):
        saved = self.command("submit", self.file(_job(hold=True)))["id"]
        self.command("release", saved)
        self.command("stop", self.notebook)
        self.command("stop", self.sweep)
        self.command("abandon", f"{self.notebook} --reason gone")
        self.command("restart", self.failed)
        sweep = self.command("sweep submit", self.file(_SWEEP))["id"]
        self.command("sweep resume", sweep)
        self.command("sweep retry", sweep)

    def administer(self):
        client = self.client
        spec = self.command("specs add", "octopus big --cpu 64 --kind train")["id"]
        self.command("specs price", f"{spec} 2.5")
        self.command("specs shelve", spec)
        self.command("specs unshelve", spec)
        self.command("scenes add", f"own --kind train --spec {spec} --org vision")
        self.command("scenes edit", "own --public")
        self.command("orgs add", "speech")
        self.command("orgs members", "speech --add bob")
        self.command("data add", "dataset imagenet --on octopus=ds-19c2:V3")
        for group in ("scenes", "orgs", "data"):
            self.command(f"{group} list")
        self.objects(client.scenes(), client.orgs(), client.data())
        self.command("scenes remove", "own")
        self.command("orgs remove", "speech")
        self.command("data remove", "dataset imagenet")
        self.command("quota remove", "--user bob")
        self.command("ledger correct", f"{self.finished} --amount 1 --reason overtime")
        self.command("platforms drain", "cloudbrain")
        self.command("platforms uncordon", "cloudbrain")

        row = {"id": 1, "user": "bob", "platform": "octopus", "state": "failed"}
        Path("jobs.jsonl").write_text(json.dumps(row | {"created_at": "2024-03-05T14:30Z"}))
        self.command("import", "jobs.jsonl")
        self.command("specs backfill", "--offline", statuses=(1,))
        self.objects(client.import_jobs("jobs.jsonl"), client.backfill(offline=True))

        # An earlier delivery may have been made before the job had an attempt.
        self.command("webhooks resend", client.deliveries(job_id=self.failed)[-1].id)
        self.installation.configure()
        self.command("webhooks forget", "orders")
        self.command("db restored")
        self.command("db recovery")
        self.command("db skip", "octopus")
        for words in ("specs history", "orgs history", "scenes history", "audit"):
            self.command(words, "--limit 0")
        self.objects(client.recovery(), client.audit())

    def fail(self):
        for name in pcm.__all__:
            if isinstance(cls := getattr(pcm, name), type) and issubclass(cls, pcm.PcmError):
                self.objects(cls("it went wrong"))
        self.exit_status("an unknown option", "list", "--no-such-option")
        self.exit_status("a malformed document", "submit", self.file({"comand": "true"}))
        self.exit_status("an unknown id", "status", "k3f1c0de5a7b")
        self.exit_status("a refused request", "release", self.failed)
        self.exit_status("a job that failed", "wait", self.failed)
        self.exit_status("a job that succeeded", "wait", self.finished)
        self.exit_status("a wait that timed out", "wait", self.waiting, "--timeout", "1ms")
        for cause, error in {
            "an unreachable database": pcm.DatabaseUnavailable,
            "a schema that does not match": pcm.SchemaMismatch,
            "Ctrl-C": KeyboardInterrupt,
            "a closed standard output": BrokenPipeError,
        }.items():
            with mock.patch.object(pcm.Client, "list", side_effect=error):
                self.exit_status(cause, "list")
        error = run_module("pcm", "status", "k3f1c0de5a7b", "--json").stdout
        self.keys("a command that fails, with --json", json.loads(error))

    def exit_status(self, cause, *arguments):
        self.lines.add(f"pcm: exits with {run_module('pcm', *arguments).status} after {cause}")
