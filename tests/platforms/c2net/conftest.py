from pcm.emulators.c2net import C2NetEmulator
from tests.support.rigs import rig_fixtures

connect, rig = rig_fixtures(C2NetEmulator)
