"""OpenI as a subject of the adapter contract, in either dialect."""

from contextlib import contextmanager

from pcm.domain.kinds import BATCH_KINDS
from pcm.emulators.openi import OpenIEmulator
from pcm.platforms import AttemptState, Kind, Work
from tests.support.contract import Subject
from tests.support.stages import EmulatedStage

STATUSES = {
    **dict.fromkeys(("PREPARING", "CONNECTING", "WAITING", "PENDING"), AttemptState.PENDING),
    "RUNNING": AttemptState.RUNNING,
    **dict.fromkeys(("STOPPING", "UNKNOWN"), None),
    **dict.fromkeys(("SUCCEEDED", "COMPLETED"), AttemptState.SUCCEEDED),
    **dict.fromkeys(("FAILED", "CREATED_FAILED"), AttemptState.FAILED),
    **dict.fromkeys(("CREATE_FAILED", "START_FAILED"), AttemptState.FAILED),
    **dict.fromkeys(("STOPPED", "KILLED"), AttemptState.STOPPED),
}


def openi_subject(dialect, **options):
    @contextmanager
    def stage(folder, request):
        with OpenIEmulator(0, None, None, dialect=dialect, limit=1000, **options) as emulator:
            emulator.preparing_for = 0.2
            yield EmulatedStage(folder, emulator)

    works = {
        kind: Work(kind=kind, image="img1", code="demo/master", script="train.py")
        for kind in (*BATCH_KINDS, Kind.SERVICE)
    }
    if dialect == "native":
        works[Kind.NOTEBOOK] = Work(kind=Kind.NOTEBOOK, image="img1", code="demo/master")
    return Subject(
        stage=stage,
        features=frozenset({"emulator", "faults", "queue", "secret"}),
        works=works,
        statuses=dict.fromkeys(works, STATUSES),
        unused_id="999999999",
        text_logs=dialect == "gateway",
        trims_logs=True,
        trims_params=True,
    )
