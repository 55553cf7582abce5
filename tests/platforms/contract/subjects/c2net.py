from pcm.emulators.c2net import C2NetEmulator
from pcm.platforms import AttemptState, Kind, Work
from tests.support.contract import Subject, emulated

IMAGE = "registry.example.test/ml/torch:2.1"
MEANINGS = {
    "pending": AttemptState.PENDING,
    "running": AttemptState.RUNNING,
    "stopping": None,
    "unknown": None,
    "succeeded": AttemptState.SUCCEEDED,
    "failed": AttemptState.FAILED,
    "stopped": AttemptState.STOPPED,
}

SUBJECT = Subject(
    stage=emulated(C2NetEmulator),
    features=frozenset({"emulator", "faults", "queue", "secret", "login"}),
    works={
        **{kind: Work(kind=kind, image=IMAGE, script="train.py") for kind in Kind},
        Kind.SERVICE: Work(kind=Kind.SERVICE, image="img1", script="serve.py", port=8000),
        Kind.NOTEBOOK: Work(kind=Kind.NOTEBOOK, image="img1"),
    },
    statuses=dict.fromkeys(Kind, MEANINGS | {word.upper(): to for word, to in MEANINGS.items()}),
    lists_by_status=False,
)
