from pcm.emulators.octopus import OctopusEmulator
from tests.support.rig import Rig


class SiteWithDefaultLag(OctopusEmulator):
    def settings(self):
        return {key: value for key, value in super().settings().items() if key != "log_lag"}


def test_lines_that_the_log_collector_delivers_late_are_read(tmp_path):
    with (
        SiteWithDefaultLag(run_for=None) as site,
        Rig(tmp_path, f"sqlite:///{tmp_path}/pcm.db", {"east": site}) as pcm,
    ):
        pcm.add_worker()
        job_id, remote_id = pcm.running()
        site.write_log(remote_id, b"epoch 1\n")
        site.finish(remote_id, "failed")
        pcm.reach(job_id, "failed")
        pcm.advance(10)
        pcm.client.logs(job_id, 0, timeout=0)
        pcm.step()
        piece = pcm.client.logs(job_id, 0, timeout=0)
        assert (piece.text, piece.complete) == ("epoch 1\n", False)
        site.write_log(remote_id, b"Traceback\n")
        pcm.run_for(10)
        piece = pcm.answer(pcm.client.logs, job_id, 0, timeout=60)
        assert (piece.text, piece.complete) == ("epoch 1\nTraceback\n", True)
