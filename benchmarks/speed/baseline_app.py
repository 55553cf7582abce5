"""The baseline: a plain Celery app with a task for each of schedule, submit and poll.

Each task has one ORM transaction. The app uses a pooled session and late acknowledgements. It has
none of PCM's leases, quotas, events or ledger, and it stores no results and sends no task events.
"""

import json
import os
import uuid
from functools import cache
from typing import Any

import requests
from celery import Celery
from sqlalchemy import JSON, create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

SETTINGS = json.loads(os.environ.get("BASELINE_SETTINGS", "{}"))
THREADS = 8

app = Celery("baseline", broker=SETTINGS.get("broker_url"))
app.conf.update(task_ignore_result=True, task_acks_late=True)


class Base(DeclarativeBase):
    pass


class Spec(Base):
    __tablename__ = "baseline_specs"
    id: Mapped[str] = mapped_column(primary_key=True)
    card: Mapped[str]
    price: Mapped[int]


class Job(Base):
    __tablename__ = "baseline_jobs"
    id: Mapped[str] = mapped_column(primary_key=True)
    document: Mapped[dict[str, Any]] = mapped_column(JSON)
    spec_id: Mapped[str]
    state: Mapped[str] = mapped_column(index=True)
    remote_id: Mapped[str | None]


class Octopus:
    """A minimal Octopus client, which makes the HTTP calls and nothing else."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._base, self._pool = settings["url"] + "/openaiserver/v1", settings["pool"]
        self._session = requests.Session()
        self._session.trust_env = False
        login = {name: settings[name] for name in ("username", "password")}
        token = self._call("POST", "/authmanage/token", login)["token"]
        self._session.headers["Authorization"] = f"Bearer {token}"

    def create(self, name: str, image: str, spec_id: str) -> str:
        counts = {"taskNumber": 1, "minFailedTaskCount": 1, "minSucceededTaskCount": 1}
        role = {"command": "python train.py --lr=1e-4", "resourceSpecId": spec_id, **counts}
        body = {"name": name, "resourcePool": self._pool, "imageUrl": image, "config": [role]}
        return str(self._call("POST", "/trainmanage/trainjob", body)["jobId"])

    def status(self, remote_id: str) -> str:
        return str(self._call("GET", f"/trainmanage/trainjob/{remote_id}")["trainJob"]["status"])

    def _call(self, method: str, path: str, body: object = None) -> Any:
        reply = self._session.request(method, self._base + path, json=body, timeout=30).json()
        if not reply["success"]:
            raise RuntimeError(reply["error"])
        return reply["payload"]


@cache
def _octopus() -> Octopus:
    return Octopus(SETTINGS["platform"])


@cache
def _engine() -> Any:
    return create_engine(SETTINGS["database_url"], pool_size=THREADS)


@app.task(name="schedule")
def schedule(document: dict[str, Any]) -> None:
    job_id = uuid.uuid4().hex
    with Session(_engine()) as session, session.begin():
        fitting = select(Spec).where(Spec.card == document["resources"]["card"])
        spec = session.scalars(fitting.order_by(Spec.price).limit(1)).one()
        session.add(Job(id=job_id, document=document, spec_id=spec.id, state="queued"))
    submit.delay(job_id)


@app.task(name="submit")
def submit(job_id: str) -> None:
    with Session(_engine()) as session, session.begin():
        job = session.get_one(Job, job_id)
        job.remote_id = _octopus().create(job.id, job.document["image"], job.spec_id)
        job.state = "pending"
    poll.delay(job_id)


@app.task(name="poll")
def poll(job_id: str) -> None:
    with Session(_engine()) as session, session.begin():
        job = session.get_one(Job, job_id)
        job.state = _octopus().status(job.remote_id or "")
