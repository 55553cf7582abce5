from pcm.emulators.cloudbrain import CloudBrainEmulator
from tests.support.rigs import rig_fixtures

connect, rig = rig_fixtures(CloudBrainEmulator)
