"""Says which fields each kind of job may use on OpenI, and builds the request that creates it."""

import json
import posixpath
import re
from dataclasses import dataclass
from datetime import timedelta

from pcm.domain.jobs.work import Field, Work
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.abilities import KindAbilities, Syntax
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.gateways import NO_FILES_THROUGH_GATEWAY
from pcm.platforms.openi import workdirs
from pcm.platforms.openi.settings import NAME_PATTERN, OpenISettings
from pcm.platforms.openi.tasks import JOB_TYPES
from pcm.platforms.openi.transport import CLUSTER, Repository

_DEFAULT_PORT = 8000
_PORTS = range(8000, 8801)
_MAX_TIME_LIMIT_HOURS = 24
_ANY_QUEUE, _NEEDS_INTERNET = 0, 2

_BRANCH = rf"({NAME_PATTERN}:)?{NAME_PATTERN}/[^\s/]+"
_NO_DOT_DOT = r"(?!(.*/)?\.\.(/|$))"
_ID = Syntax(pattern=r"[^\s;/:]+", description="an id without a version")
_SYNTAX: dict[Field, Syntax] = {
    "image": Syntax(pattern=r"(?!.*://)\S+", description="an id or a URL without a scheme"),
    "code": Syntax(
        pattern=rf"{_NO_DOT_DOT}{_BRANCH}(/(?!/).*)?",
        description="repository/branch or owner:repository/branch (optionally followed by /folder)",
    ),
    "script": Syntax(
        pattern=rf"{_NO_DOT_DOT}[^/].*\.py",
        description="the path of a .py file inside the repository",
    ),
    "dataset": _ID,
    "model": _ID,
}
_WHOLE_BRANCH = Syntax(pattern=_BRANCH, description="repository/branch or owner:repository/branch")
_BY_LAUNCHER: frozenset[Field] = frozenset({"command", "shell", "env", "setup"})


def _abilities(*fields: Field) -> KindAbilities:
    runs_script = "script" in fields
    return KindAbilities(
        carries=frozenset({"image", "code", "dataset", "model", "resources.internet", *fields}),
        needs=(("image",), ("code",), ("script",)) if runs_script else (("image",), ("code",)),
        several=frozenset({"dataset", "model"}),
        syntax=_SYNTAX if runs_script else {**_SYNTAX, "code": _WHOLE_BRANCH},
        unique_names=True,
    )


def abilities(settings: OpenISettings) -> dict[Kind, KindAbilities]:
    return {
        **dict.fromkeys(BATCH_KINDS, _batch_abilities(settings)),
        # OpenI accepts parameters for a service but never passes them on, so a service may not have
        # any.
        Kind.SERVICE: _abilities("script", "service.port"),
        Kind.NOTEBOOK: _abilities(),
    }


def _batch_abilities(settings: OpenISettings) -> KindAbilities:
    plain = _abilities("script", "params", "resources.nodes")
    remedies: dict[Field, str] = {"secrets": "it would show them among the job's parameters"}
    if not settings.workdir_repository:
        is_native = settings.dialect == "native"
        remedies["workdir"] = (
            "set its workdir_repository" if is_native else NO_FILES_THROUGH_GATEWAY
        )
        return plain.model_copy(update={"remedies": remedies})
    changes = {
        "carries": plain.carries | _BY_LAUNCHER | {"workdir"},
        "only_with_workdir": _BY_LAUNCHER,
        "needs": (("image",), ("code", "workdir"), ("script", "command")),
        "remedies": remedies,
    }
    return plain.model_copy(update=changes)


@dataclass(frozen=True)
class CreateRequest:
    repository: Repository
    fields: dict[str, object]


@dataclass(frozen=True)
class _Program:
    repository: str
    branch: str
    boot_file: str | None
    params: tuple[tuple[str, str], ...]


def build_create_request(launch: Launch, settings: OpenISettings) -> CreateRequest:
    """Return the request for a launch that has already been checked against `abilities`."""
    work, offer = launch.work, launch.offer
    source = offer.detail.get("compute_source") or offer.accelerator
    if not source or not re.fullmatch(r"[0-9]{1,18}", offer.source_id):
        raise Rejected("the spec needs an accelerator, and its source id must be OpenI's spec id")
    program = _launcher(launch) if work.workdir else _users_program(work)
    image = work.image or ""
    # If the job does not say, internet access is requested unless the spec is known to lack it. On
    # such a spec, OpenI would find no queue for the job.
    internet = offer.internet is not False if work.internet is None else work.internet
    fields: dict[str, object] = {
        "job_type": JOB_TYPES[work.kind],
        "cluster": CLUSTER,
        "compute_source": source,
        "spec_id": int(offer.source_id),
        "display_job_name": launch.name,
        "branch_name": program.branch,
        "image_url" if "/" in image or ":" in image else "image_id": image,
        "dataset_uuid_str": ";".join(work.datasets),
        "pretrain_model_id_str": ";".join(work.models),
        "work_server_number": work.nodes,
        "has_internet": _NEEDS_INTERNET if internet else _ANY_QUEUE,
        **_port_fields(launch, settings),
    }
    if program.boot_file:
        fields["boot_file"] = program.boot_file
    if program.params:
        parameters = [{"label": name, "value": value} for name, value in program.params]
        fields["params"] = json.dumps({"parameter": parameters}, ensure_ascii=False)
    if work.kind is Kind.NOTEBOOK and work.max_runtime:
        hours = work.max_runtime // timedelta(hours=1) + 1
        fields["time_limit"] = hours if hours <= _MAX_TIME_LIMIT_HOURS else -1
    return CreateRequest(Repository.parse(program.repository, settings.username), fields)


def _users_program(work: Work) -> _Program:
    repository, branch, *folder = (work.code or "").split("/", 2)
    if workdirs.BRANCH_PREFIX in branch:
        # A branch's name follows from its snapshot's hash, which must not be enough to read it.
        raise Rejected("code cannot name a branch that PCM pushed for a workdir")
    boot_file = work.script and posixpath.normpath(posixpath.join(*folder, work.script))
    return _Program(repository, re.sub("%2[Ff]", "/", branch), boot_file, work.params)


def _launcher(launch: Launch) -> _Program:
    if not (notes := launch.staged):
        raise Rejected("the job's workdir has not been sent")
    params = (workdirs.parameter(launch),)
    return _Program(notes["repository"], notes["branch"], workdirs.BOOT_FILE, params)


def _port_fields(launch: Launch, settings: OpenISettings) -> dict[str, object]:
    """Return the fields that ask for a service's own port, or none for the default port."""
    port = launch.work.port
    if port in (None, _DEFAULT_PORT):
        return {}
    if not settings.custom_ports:
        # If the account may not choose a port, OpenI reports a system error, which would leave the
        # outcome unknown. So the job is rejected before it is sent.
        raise Rejected(f"service.port must be {_DEFAULT_PORT} unless custom_ports is set")
    if port not in _PORTS:
        raise Rejected(f"service.port must be from {_PORTS[0]} to {_PORTS[-1]}")
    return {"endPoint": launch.name, "port": port}
