"""ModelArts as a subject of the adapter contract."""

from dataclasses import replace
from functools import partial

from pcm.domain.kinds import BATCH_KINDS
from pcm.emulators.modelarts import ModelArtsEmulator
from pcm.platforms import AttemptState, Kind, Work
from tests.support.contract import Subject, emulated


def _table(unchanged, **words):
    meanings = {word: AttemptState(state) for state in words for word in words[state].split()}
    return meanings | dict.fromkeys(unchanged.split())


TRAINING_STATUSES = {
    "v2": _table(
        pending="Creating Pending",
        running="Running",
        succeeded="Completed",
        failed="Failed Abnormal",
        stopped="Terminated",
        unchanged="Terminating",
    ),
    "v1": _table(
        pending="1 2 4 7 18 19 20",
        running="8 15",
        succeeded="10",
        failed="3 5 6 11 14 16 17 21",
        stopped="12 13",
        unchanged="0 9",
    ),
}
NOTEBOOK_STATUSES = _table(
    pending="INIT CREATING STARTING CREATE_QUEUING START_QUEUING READY_TO_START"
    " RESTARTING RESIZING",
    running="RUNNING SNAPSHOTTING",
    failed="CREATE_FAILED START_FAILED DELETE_FAILED ERROR",
    stopped="STOPPED DELETED",
    unchanged="STOPPING DELETING FROZEN RESIZE_FAILED UNAVAILABLE",
)
TRAINING = Work(image="pcm/mindspore:2.2", script="train.py")
NOTEBOOK = Work(kind=Kind.NOTEBOOK, image="img1")


def subject(api, auth):
    features = {"emulator", "faults", "queue", "secret"} | ({"login"} if auth == "token" else set())
    batch = {kind: replace(TRAINING, kind=kind) for kind in BATCH_KINDS}
    return Subject(
        stage=emulated(partial(ModelArtsEmulator, api=api, auth=auth)),
        features=frozenset(features),
        gives_log_tails=api == "v2",
        works={**batch, Kind.NOTEBOOK: NOTEBOOK},
        statuses=dict.fromkeys(batch, TRAINING_STATUSES[api]) | {Kind.NOTEBOOK: NOTEBOOK_STATUSES},
        unused_id="4021" if api == "v1" else "0b5e6c1a-1111-4222-8333-444455556666",
        page_size=1000 if api == "v1" else 50,
        lists_by_status=api == "v2",
        text_logs=True,
        refuses_duplicates=frozenset(BATCH_KINDS if api == "v1" else ()),
    )
