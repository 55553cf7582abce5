from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms import Kind, Work
from tests.support.cloudbrain import IMAGE, with_shared_folder
from tests.support.contract import FILE_FEATURES, Subject

SUBJECT = Subject(
    stage=with_shared_folder,
    features=FILE_FEATURES | {"queue", "tidy"},
    works={
        **{kind: Work(kind=kind, image=IMAGE, script="train.py") for kind in BATCH_KINDS},
        Kind.NOTEBOOK: Work(kind=Kind.NOTEBOOK, image=IMAGE),
    },
    lists_kinds=False,
    text_logs=True,
)
