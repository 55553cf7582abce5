import pytest

from pcm.platforms.kubernetes.logs import GAP_MARK
from tests.clusters.kubelet.daemons import MAX_LOG_BYTES
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster


def test_the_gap_is_marked_where_the_kubelet_rotated_the_log(rig, stage):
    job = rig.running()
    stage.write_log(job, b"epoch 1\n")
    first = eventually(lambda: (page := rig.adapter.logs(job, None)).data and page)
    stage.write_log(job, (b"=" * 999 + b"\n") * (MAX_LOG_BYTES // 1000 + 1))
    eventually(lambda: not rig.adapter.logs(job, None).data.startswith(b"epoch 1"))

    stage.write_log(job, b"epoch 9\n")

    rest = eventually(
        lambda: b"epoch 9" in (data := rig.adapter.logs(job, first.cursor).data) and data
    )
    assert rest.startswith(GAP_MARK)
