"""An emulated CloudBrain One whose hosts share a folder with the worker, under another path."""

from contextlib import contextmanager

from pcm.emulators.cloudbrain import CloudBrainEmulator
from tests.support.stages import EmulatedStage

IMAGE = "images.example.test/ml/torch:2.1"
ON_HOSTS = "/mnt/minio/pcm"


class SharingStage(EmulatedStage):
    def __init__(self, folder, emulator):
        super().__init__(folder, emulator)
        self.shared = emulator.host_folders[ON_HOSTS] = folder / "shared"
        self.shared.mkdir()

    def settings(self):
        shared = {"shared_folder": str(self.shared), "shared_folder_on_hosts": ON_HOSTS}
        return super().settings() | shared


@contextmanager
def with_shared_folder(folder, request=None):
    with CloudBrainEmulator(run_for=None, pending_for=None) as emulator:
        yield SharingStage(folder, emulator)
