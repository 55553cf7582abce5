from contextlib import nullcontext

from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms import Work
from tests.support.contract import FILE_FEATURES, Subject
from tests.support.stages import ShellStage


class LocalStage(ShellStage):
    def settings(self):
        return {"type": "local"}


SUBJECT = Subject(
    stage=lambda folder, request: nullcontext(LocalStage(folder)),
    features=FILE_FEATURES,
    gives_log_tails=True,
    works={kind: Work(kind=kind, command="true") for kind in BATCH_KINDS},
)
