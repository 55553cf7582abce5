"""Creates jobs: takes the lock, runs the site's checks in order, and hands over to the cluster."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pcm.emulators.binding import parse_json
from pcm.emulators.messages import Request
from pcm.emulators.openi.catalogue import COMPUTE_SOURCES, MAX_INPUTS, Repository, Spec, SpecFilter
from pcm.emulators.openi.codes import Code, require
from pcm.emulators.openi.forms import CLUSTER, KINDS, CreateForm
from pcm.emulators.openi.records import FINAL, Task

if TYPE_CHECKING:
    from pcm.emulators.openi.emulator import OpenIEmulator

NOTEBOOK_SECONDS = 4 * 3600


class Creation:
    def __init__(self, site: "OpenIEmulator") -> None:
        self._site = site
        self._lock_owners: dict[str, Request] = {}

    def create(self, form: CreateForm, repo: Repository, request: Request) -> dict[str, Any]:
        had_lock = self._release(form.job_type, request)
        form.check_required()
        require(self._site.wechat_bound, Code.WECHAT_NOT_BOUND)
        require(form.job_type in KINDS and form.cluster == CLUSTER)
        require(form.compute_source in COMPUTE_SOURCES)
        require(had_lock, Code.FAILED)
        spec = _CreateChecks(self._site, form, repo).run()
        task = self._launch(form, repo, spec, parse_json(request.body))
        return {"id": int(task.job.id), "status": ""}

    def restart(self, old: Task) -> dict[str, Any]:
        require(old.job.kind != "train", Code.SYSTEM_ERROR)
        require(old.status in FINAL, Code.JOB_NOT_FINISHED)
        checks = _CreateChecks(self._site, old.form, old.repo)
        checks.limit()
        task = self._launch(old.form, old.repo, checks.affordable_spec(), old.job.request)
        task.preparing_for = 0.0
        self._site.forget(old.job.id)
        return {"id": int(task.job.id), "status": "WAITING"}

    @contextmanager
    def locking(self, job_type: str, request: Request) -> Iterator[None]:
        """Take the account's lock on this job type, if it is free, until the create is handled."""
        with self._site.lock:
            self._lock_owners.setdefault(job_type, request)
        try:
            yield
        finally:
            self._release(job_type, request)

    def _release(self, job_type: str, request: Request) -> bool:
        """Release the lock if this request owns it, and return whether it did."""
        with self._site.lock:
            had_lock = self._lock_owners.get(job_type) is request
            if had_lock:
                del self._lock_owners[job_type]
            return had_lock

    def _launch(self, form: CreateForm, repo: Repository, spec: Spec, body: dict[str, Any]) -> Task:
        site, kind, failure = self._site, KINDS[form.job_type], self._hand_over_failure(form)
        job = site.create_job(
            form.display_job_name,
            held=failure is not None,
            endless=kind != "train",
            kind=kind,
            params={each.label: each.value for each in form.parameters},
            nodes=form.nodes,
            spec_id=str(form.spec_id),
            request=body,
            time_limit=NOTEBOOK_SECONDS if kind == "notebook" else None,
        )
        task = Task(job, form, repo, spec, site.username, site.preparing_for)
        site.tasks.store(task)
        site.git.copy_later(task)
        site.outputs.write(job.id, site.writes)
        if failure is not None:
            site.fail_hand_over(job.id, failure)
        return task

    def _hand_over_failure(self, form: CreateForm) -> str | None:
        """Return why the cluster will refuse this accepted job, or None if it will not."""
        if not form.branch_name:
            return "the code could not be fetched: no branch was given"
        if form.image_id:
            images = self._site.images.get(form.compute_source, [])
            usable = any(image["image_id"] == form.image_id for image in images)
        else:
            usable = bool(form.image_url) and "://" not in form.image_url
        image = form.image_id or form.image_url
        if not usable or image in self._site.bad_images:
            return f'image "{image}" is not available'
        return None


@dataclass(frozen=True)
class _CreateChecks:
    """The checks of a create. Each method checks one thing, and raises `Refused` if it fails."""

    site: "OpenIEmulator"
    form: CreateForm
    repo: Repository

    def run(self) -> Spec:
        """Run the checks in the site's order for this job type, and return the job's spec."""
        before, after = {
            "TRAIN": (
                (self.params, self.branch, self.boot_file, self.nodes, self.limit, self.name),
                (self.datasets, self.models),
            ),
            "ONLINEINFERENCE": (
                (self.endpoint, self.limit, self.boot_file, self.name),
                (self.datasets, self.branch, self.models),
            ),
            "DEBUG": (
                (self.limit, self.name, self.notebook_limit),
                (self.datasets, self.branch, self.models),
            ),
        }[self.form.job_type]
        self.form.check_format()
        for check in before:
            check()
        spec = self.affordable_spec()
        for check in after:
            check()
        return spec

    def params(self) -> None:
        require(all(each.label for each in self.form.parameters))

    def branch(self) -> None:
        require(self._branch in self.repo.branches, Code.BRANCH_MISSING)

    def boot_file(self) -> None:
        path = self.form.boot_file
        require(path)
        require(path.endswith(".py"), Code.BOOT_FILE_NOT_PYTHON)
        require(path in self.repo.branches.get(self._branch, ()), Code.BOOT_FILE_MISSING)

    def nodes(self) -> None:
        require(self.form.nodes in self.site.allowed_nodes, Code.NODE_COUNT_NOT_ALLOWED)

    def endpoint(self) -> None:
        name, port = self.form.end_point, self.form.port
        if not name and not port:
            return
        require(name and port, Code.ENDPOINT_INCOMPLETE)
        require(self.site.custom_endpoints, Code.SYSTEM_ERROR)
        require(len(name) <= 32 and "/" not in name, Code.ENDPOINT_TOO_LONG)
        require(8000 <= port <= 8800, Code.PORT_OUT_OF_RANGE)
        require(re.fullmatch(r"[a-z][a-z0-9]+", name), Code.ENDPOINT_MALFORMED)
        require(not self.site.tasks.endpoint_taken(name), Code.ENDPOINT_TAKEN)

    def limit(self) -> None:
        require(self.site.tasks.has_room(self.form.job_type), Code.LIMIT_REACHED)

    def name(self) -> None:
        form = self.form
        taken = self.site.tasks.name_taken(self.repo, form.job_type, form.display_job_name)
        require(not taken, Code.NAME_TAKEN)

    def notebook_limit(self) -> None:
        site = self.site
        require(site.tasks.notebook_count() < site.notebook_limit, Code.TOO_MANY_DEBUG_JOBS)

    def affordable_spec(self) -> Spec:
        site, form = self.site, self.form
        spec_filter = SpecFilter(form.job_type, form.compute_source, form.cluster)
        spec = site.catalogue.spec(spec_filter, form.spec_id, form.has_internet)
        cost = spec.get("unit_price", 0) * form.nodes
        require(not site.pay_switch or site.balance >= cost, Code.NOT_ENOUGH_POINTS)
        return spec

    def datasets(self) -> None:
        ids = self.form.datasets
        require(len(ids) <= MAX_INPUTS, Code.TOO_MANY_DATASETS)
        require(self.site.datasets.issuperset(ids), Code.DATASET_MISSING)
        require(self.site.forbidden.isdisjoint(ids), Code.DATASET_UNREADABLE)

    def models(self) -> None:
        ids = self.form.models
        require(len(ids) <= MAX_INPUTS, Code.TOO_MANY_MODELS)
        require(self.site.models.issuperset(ids), Code.MODEL_MISSING)
        require(self.site.forbidden.isdisjoint(ids), Code.MODEL_UNREADABLE)

    @property
    def _branch(self) -> str:
        return self.form.branch_name or self.repo.default_branch
