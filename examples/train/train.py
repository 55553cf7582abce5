"""Train a small neural network to tell two spirals apart, with the standard library alone."""

import argparse
import json
import math
import os
import random
import sys
from itertools import pairwise
from operator import mul
from pathlib import Path

TRAINING_POINTS, HELD_OUT_POINTS = 300, 200
REQUIRED_ACCURACY = 0.9


class Network:
    """Layers of tanh units and one logistic output. A unit's last weight is its bias."""

    def __init__(self, sizes, rng):
        self.layers = [
            [[rng.gauss(0, inputs**-0.5) for _ in range(inputs + 1)] for _ in range(units)]
            for inputs, units in pairwise(sizes)
        ]

    def forward(self, point):
        """Return the input of each layer, and the probability that the point is on spiral 1."""
        inputs = [[*point, 1.0]]
        for layer in self.layers[:-1]:
            inputs.append([*(math.tanh(dot(unit, inputs[-1])) for unit in layer), 1.0])
        logit = dot(self.layers[-1][0], inputs[-1])
        return inputs, (1 + math.tanh(logit / 2)) / 2

    def learn(self, point, label, rate):
        """Take one step of gradient descent on the cross-entropy, and return that loss."""
        inputs, probability = self.forward(point)
        errors = [probability - label]
        for layer, values in zip(reversed(self.layers), reversed(inputs), strict=True):
            columns = zip(values[:-1], zip(*layer, strict=True), strict=False)
            earlier = [(1 - value**2) * dot(column, errors) for value, column in columns]
            for unit, error in zip(layer, errors, strict=True):
                step = rate * error
                unit[:] = [w - step * value for w, value in zip(unit, values, strict=True)]
            errors = earlier
        return -math.log(max(probability if label else 1 - probability, 1e-12))

    def accuracy(self, examples):
        right = sum(round(self.forward(point)[1]) == label for point, label in examples)
        return right / len(examples)


def dot(left, right):
    return sum(map(mul, left, right))


def spirals(count, rng):
    """Return noisy points on two interleaved spirals, each with its spiral's number."""
    examples = []
    for index in range(count):
        label, along = index % 2, rng.uniform(0.1, 1)
        angle = 3 * math.pi * along + math.pi * label
        point = [3 * along * axis(angle) + rng.gauss(0, 0.1) for axis in (math.cos, math.sin)]
        examples.append((point, label))
    return examples


def save(path, value):
    """Write JSON under another name first, so that a kill never leaves half a file."""
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value) + "\n")
    draft.replace(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, default=0.03, help="the first epoch's learning rate")
    parser.add_argument("--epochs", type=int, default=120)
    parser.add_argument("--hidden", type=int, default=12, help="units in each hidden layer")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if min(options.epochs, options.hidden) < 1 or not 0 <= options.lr <= 100:
        parser.error("--epochs and --hidden must be at least 1, and --lr from 0 to 100")

    rng = random.Random(options.seed)
    training, held_out = spirals(TRAINING_POINTS, rng), spirals(HELD_OUT_POINTS, rng)
    sizes = [2, options.hidden, options.hidden, 1]
    network = Network(sizes, rng)
    print(f"Two spirals: {len(training)} points to train on, {len(held_out)} held out")
    print(f"Network {'-'.join(map(str, sizes))}, learning rate {options.lr:g}")
    output = Path(os.environ.get("PCM_OUTPUT", "."))
    # PCM keeps this folder from one attempt to the next.
    kept = os.environ.get("PCM_CHECKPOINT")
    checkpoint, done = kept and Path(kept, "checkpoint.json"), 0
    if checkpoint and checkpoint.exists():
        done, loss, network.layers = json.loads(checkpoint.read_text())
        print(f"Resuming after epoch {done}")
    print("epoch    loss  held-out accuracy")
    for epoch in range(done + 1, options.epochs + 1):
        rng.shuffle(training)
        rate = options.lr * (1 - (epoch - 1) / options.epochs)
        loss = sum(network.learn(point, label, rate) for point, label in training) / len(training)
        if epoch in (1, options.epochs) or epoch % max(1, options.epochs // 10) == 0:
            print(f"{epoch:5}  {loss:6.4f}  {network.accuracy(held_out):17.1%}")
            if checkpoint:
                save(checkpoint, [epoch, loss, network.layers])

    accuracy = network.accuracy(held_out)
    save(output / "metrics.json", {"accuracy": accuracy, "loss": round(loss, 4)})
    if accuracy < REQUIRED_ACCURACY:
        sys.exit(f"It did not learn: {accuracy:.1%} is below {REQUIRED_ACCURACY:.0%}")
    weights = output / "weights.json"
    save(weights, {"sizes": sizes, "layers": network.layers})
    print(f"Saved the weights to {weights}")


if __name__ == "__main__":
    main()
