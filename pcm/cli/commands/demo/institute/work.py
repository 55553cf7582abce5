"""What the institute's researchers have submitted, and what they are waiting for."""

import math
import random
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial
from itertools import product
from typing import Any

from pcm.cli.commands.demo.institute import administration
from pcm.cli.commands.demo.institute.administration import MEMBERS, OPERATOR, RESEARCHER
from pcm.cli.commands.demo.institute.replay import Replay
from pcm.cli.commands.demo.institute.runs import DIVERGED, NO_DATA, NODE_LOST, OUT_OF_MEMORY, Run
from pcm.cli.commands.demo.sandbox import CODE, IMAGES

_Grid = Mapping[str, list[Any]]

DAYS = 35
NOTEBOOK, SERVICE = "error-analysis", "caption-api"

_PROJECTS: Mapping[str, Mapping[str, Sequence[str]]] = {
    "vision": {"imagenet": ("resnet-50", "convnext-t", "deit-s"), "coco": ("yolo-v8", "mask-rcnn")},
    "speech": {"asr": ("conformer-m", "wav2vec2-base"), "tts": ("vits-zh", "fastspeech2")},
    "language": {"chat": ("qwen-1.8b-sft", "reward-model"), "search": ("bge-base", "reranker")},
}
_USUAL_SIZES = (
    ("octopus", "A100", 4),
    ("openi", "V100", 1),
    ("c2net", "A100", 2),
    ("modelarts", "Ascend910", 1),
    ("cloudbrain", "A100", 2),
    ("octopus", "A100", 2),
    ("c2net", "V100", 1),
)
_DAYS_OF_DETAIL = 3


def add_work(replay: Replay) -> None:
    _add_earlier_weeks(replay)
    _add_last_days(replay)
    _add_running_jobs(replay)
    _add_waiting_jobs(replay)
    replay.ago(140, partial(_keep_a_secret_and_a_schedule, replay))
    replay.ago(0, partial(_open_notebook_and_service, replay))
    _add_budgets(replay)


def _add_earlier_weeks(replay: Replay) -> None:
    """Add one to three jobs for each day. They are the same in every demo."""
    dice = random.Random(7)
    people = [(org, user) for org, members in MEMBERS.items() for user in members]
    for day in range(DAYS - 1, _DAYS_OF_DETAIL, -1):
        hours_ago = 24 * day + dice.uniform(-4, 4)
        for org, user in dice.sample(people, dice.choice((1, 2, 2, 3))):
            platform, card, cards = dice.choice(_USUAL_SIZES)
            project, models = dice.choice(list(_PROJECTS[org].items()))
            cards = min(cards, 2) if user == "omar" else cards
            job = _job(dice.choice(models), project, platform, cards, 16, card=card)
            fault = (
                dice.choice((OUT_OF_MEMORY, NO_DATA, DIVERGED)) if dice.random() < 0.12 else None
            )
            hours = dice.uniform(0.1, 1) if fault else dice.uniform(3, 14)
            _submit(replay, hours_ago, user, job, Run(hours, fault))


def _add_last_days(replay: Replay) -> None:
    submit = partial(_submit, replay)
    scores = {"accuracy": 0.7942, "loss": 0.8316}
    job = _job("resnet-50-baseline", "imagenet", "openi", 2, 8)
    submit(70, RESEARCHER, job, Run(6.2, metrics=scores))
    job = _job("convnext-b", "imagenet", "c2net", 2, 12, retries=2)
    submit(52, RESEARCHER, job, Run(2.1, NODE_LOST), Run(7.4))
    submit(27, "chen", _job("whisper-eval", "asr", "cloudbrain", 1, 2), Run(0.02, NO_DATA))
    submit(21, "jonas", _job("qwen-7b-dpo", "chat", "octopus", 8, 10), Run(8.6))
    job = _job("vit-l16-batch-512", "imagenet", "octopus", 4, 12, retries=1)
    submit(7, RESEARCHER, job, Run(0.12, OUT_OF_MEMORY), Run(0.11, OUT_OF_MEMORY))
    job = _job("deit-s-distilled", "imagenet", "openi", 1, 4)
    submit(4.5, RESEARCHER, job, Run(2.7, metrics={"accuracy": 0.8121, "loss": 0.7754}))

    def start_and_regret() -> None:
        job = _job("sam-adapter", "coco", "c2net", 2, 12, user="omar")
        job_id = replay.client("omar").submit(job).id
        replay.plan(job_id, [Run(11)])
        replay.ago(31.5, partial(replay.stop, job_id, "lin"))

    replay.ago(33, start_and_regret)
    rates: _Grid = {"lr": ["1e-4", "3e-4", "1e-3", "3e-3", "1e-2"], "batch_size": [128, 256]}
    replay.ago(46, partial(_sweep, replay, RESEARCHER, "vit-lr-search", "imagenet", rates, 5, 1.5))
    steps = {"prepare": Run(0.3), "train": Run(0.6, DIVERGED)}
    replay.ago(26, partial(_pipeline, replay, "priya", "reranker-v2", "search", steps))


def _add_running_jobs(replay: Replay) -> None:
    """Add jobs that take all of Octopus's cards, and some of each other platform's."""
    submit = partial(_submit, replay)
    submit(9, "lin", _job("swin-l-22k", "imagenet", "octopus", 8, 14), Run(13.2))
    job = _job("llama-7b-sft", "chat", "octopus", 4, 8, retries=3)
    submit(6, "jonas", job, Run(0.9, NODE_LOST), Run(7.6))
    submit(1.5, RESEARCHER, _job("vit-b16-finetune", "imagenet", "octopus", 2, 4), Run(3.7))
    submit(0.7, "chen", _job("whisper-lora", "asr", "octopus", 2, 3), Run(2.8))
    job = _job("pangu-2.6b-pretrain", "chat", "modelarts", 8, 48, card="Ascend910")
    submit(17, "priya", job, Run(44))
    submit(5, "sofia", _job("vits-multispeaker", "tts", "cloudbrain", 2, 12), Run(10.5))
    submit(2.2, "omar", _job("yolo-v8-aerial", "coco", "c2net", 2, 6), Run(5.4))
    rates: _Grid = {"lr": ["3e-4", "1e-3", "3e-3"], "batch_size": [128, 256]}
    replay.ago(4, partial(_sweep, replay, "sofia", "conformer-tuning", "asr", rates, 2, 3))
    steps = {"prepare": Run(0.4, metrics={"images": 118287}), "train": Run(5)}
    replay.ago(2, partial(_pipeline, replay, RESEARCHER, "detector", "coco", steps))


def _add_waiting_jobs(replay: Replay) -> None:
    """Add jobs that wait for cards, a quota, a cordon and a platform's own queue."""
    submit = partial(_submit, replay)
    submit(0.6, RESEARCHER, _job("vit-l16-batch-256", "imagenet", "octopus", 4, 12))
    submit(0.5, "priya", _job("mt5-distill", "search", "octopus", 8, 6))
    submit(1.1, "omar", _job("yolo-v8-night", "coco", "c2net", 2, 6))
    submit(0.9, "sofia", _job("fastspeech2-ablation", "tts", "cloudbrain", 1, 4))
    job = _job("reward-model-v3", "chat", "c2net", 2, 5)
    submit(0.3, "jonas", job, Run(4, waits="0/6 nodes are available: insufficient cards"))


def _add_budgets(replay: Replay) -> None:
    """Set the budgets, and add a job that waits for one.

    This comes last, because budgets are sized from what this month's jobs have spent and reserved.
    Early in a month that is little, and would leave no room for a large job that came later.
    """
    replay.ago(0, lambda: administration.set_budgets(replay.client(OPERATOR), {"chen": 10}))
    _submit(replay, 0, "chen", _job("whisper-large-eval", "asr", "c2net", 2, 2.5))


def _keep_a_secret_and_a_schedule(replay: Replay) -> None:
    client = replay.client(RESEARCHER)
    client.set_secret("WANDB_API_KEY", "not-a-real-key")
    saved = _job("vit-h14-final", "imagenet", "octopus", 8, 24, secrets=["WANDB_API_KEY"])
    _submit(replay, 3.2, RESEARCHER, saved | {"hold": True})
    nightly = _job("nightly-eval", "imagenet", "c2net", 1, 1, card="V100", kind="benchmark")

    def follow_schedule() -> None:
        (schedule,) = client.schedules()
        if is_due := schedule.next_at:
            # The run is made by the duties that follow each event.
            replay.at(is_due, lambda: replay.at(is_due + timedelta(minutes=1), follow_schedule))

    client.add_schedule("nightly-eval", nightly | {"user": RESEARCHER}, cron="0 2 * * *")
    follow_schedule()


def _open_notebook_and_service(replay: Replay) -> None:
    """Submit two jobs for the real workers to start. OpenI's emulator never ends these kinds."""
    notebook = {"kind": "notebook", "platforms": "openi", "code": "demo/master", "image": "img1"}
    service = _job(SERVICE, "coco", "openi", 1, 72, card="V100", kind="service")
    del service["params"]
    replay.client(RESEARCHER).submit_many(
        [
            notebook | {"user": RESEARCHER, "name": NOTEBOOK, "resources": {"card": "V100"}},
            service | {"user": RESEARCHER, "script": "app.py", "service": {"port": 8000}},
        ]
    )


def _job(
    name: str, project: str, platform: str, cards: int, limit: float, **more: object
) -> dict[str, Any]:
    """Return a job document. `limit` is its `max_runtime` in hours."""
    return {
        "name": name,
        "labels": {"project": project},
        "platforms": platform,
        "resources": {"card": more.pop("card", "A100"), "cards": cards},
        "image": IMAGES[platform],
        "code": CODE[platform],
        "script": "train.py",
        "params": {"epochs": 30, "lr": "3e-4"},
        "max_runtime": f"{round(limit * 60)}m",
    } | more


def _submit(replay: Replay, hours_ago: float, user: str, job: dict[str, Any], *runs: Run) -> None:
    document = job | {"user": user}
    replay.ago(hours_ago, lambda: replay.plan(replay.client(user).submit(document).id, runs))


def _sweep(
    replay: Replay,
    user: str,
    name: str,
    project: str,
    grid: _Grid,
    at_once: int,
    hours: float,
) -> None:
    job = _job(name, project, "openi", 1, hours + 1, card="V100", params={"epochs": 30})
    job["sweep"] = {"grid": grid, "max_parallel": at_once}
    sweep = replay.client(user).submit_sweep(job | {"user": user})
    for job_id, (rate, batch) in zip(sweep.jobs, product(*grid.values()), strict=True):
        # A larger batch does best at a higher rate, and a small one diverges at the highest.
        miss = math.log10(float(rate) / (batch * 4e-6))
        scores = {"accuracy": 0.818 - 0.045 * miss**2, "loss": 0.74 + 0.21 * miss**2}
        run = Run(hours, metrics={name: round(value, 4) for name, value in scores.items()})
        replay.plan(job_id, [Run(hours / 5, DIVERGED) if miss > 1.2 else run])


def _pipeline(replay: Replay, user: str, name: str, project: str, runs: Mapping[str, Run]) -> None:
    no_card = {"resources": {"cards": 0}, "params": None, "max_runtime": "1h"}
    steps = {
        "prepare": no_card,
        "train": {"after": ["prepare"]},
        "evaluate": {"after": ["train"], "resources": {"cards": 1}, "max_runtime": "1h"},
        "export": no_card | {"after": ["train"]},
        "report": no_card | {"after": ["evaluate", "export"]},
    }
    document = _job(name, project, "openi", 2, 6, user=user, steps=steps)
    for step in replay.client(user).submit_pipeline(document).steps:
        if step.name in runs:
            replay.plan(step.job_id, [runs[step.name]])
