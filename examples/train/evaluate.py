"""Measure the network that train.py saved, on points that it has never seen."""

import json
import os
import random
from pathlib import Path

from train import Network, save, spirals

TEST_POINTS = 2000

saved = json.loads(Path(os.environ["PCM_INPUT_MODEL"], "weights.json").read_text())
rng = random.Random(0)
network = Network(saved["sizes"], rng)
network.layers = saved["layers"]
accuracy = network.accuracy(spirals(TEST_POINTS, rng))
print(f"Accuracy on {TEST_POINTS} new points: {accuracy:.1%}")
save(Path(os.environ["PCM_OUTPUT"], "metrics.json"), {"test_accuracy": accuracy})
