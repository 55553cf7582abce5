"""`pcm outputs`, `download`, `status`, `sweep best` and `sweep export`."""

import csv
import hashlib
import json
from contextlib import closing
from pathlib import Path

import pytest

from pcm import Refused, WaitTimeout, lockfile
from pcm.platforms import Skipped
from tests.support import captured
from tests.support.rig import JOB, both_ways
from tests.support.shell import Shell

pytestmark = pytest.mark.usefixtures("isolated")


@pytest.fixture
def pcm(rig, serve, way, monkeypatch):
    """`pcm(*words)` gives a command's exit status, output and notes."""
    if way == "http":
        api = serve(rig)
        monkeypatch.setenv("PCM_URL", api.url)
        monkeypatch.setenv("PCM_TOKEN", api.token("alice"))
    else:
        monkeypatch.setenv("PCM_CONFIG", str(rig.config_file))
    # While this lock is taken, a command starts no workers beside the rig's.
    with lockfile.locked(lockfile.sqlite_lock_path(Path(rig.db.url.database)), wait=True):
        yield lambda *words: tuple(captured.run(list(words)))


@pytest.fixture
def swept(rig, site):
    """`swept(a, b)` runs a point for each, and gives the `Sweep`. A point with None goes on."""

    def swept(*metrics, collected=True):
        sweep = rig.client.submit_sweep(
            JOB | {"sweep": {"grid": {"lr": list(range(len(metrics)))}}}
        )
        for job_id, each in zip(sweep.jobs, metrics, strict=True):
            rig.reach(job_id, "running")
            if each is not None:
                state, files = each.pop("ends", "succeeded"), {}
                files["metrics.json"] = json.dumps(each).encode()
                site.end(job_id, state, files, has_outputs=collected)
        rig.run_for(3)
        return sweep

    return swept


@both_ways
def test_outputs_are_listed_downloaded_and_shown_in_the_status(pcm, ended):
    metrics = b'{"loss": 0.25, "epochs": 3}'
    job_id = ended(lambda: [("metrics.json", metrics), Skipped("latest", "is a link")])
    left_out = "pcm: left out 'latest', which is a link\n"

    line = f"metrics.json\t27\t{hashlib.sha256(metrics).hexdigest()}\tno\n"
    assert pcm("outputs", job_id) == (0, line, left_out)
    assert json.loads(pcm("outputs", job_id, "--json")[1])["items"][0]["size"] == 27
    done = left_out + "pcm: downloaded 1 file (27 B)\n"
    assert pcm("download", job_id[:6]) == (0, f"{Path.cwd() / job_id}\n", done)
    assert Path(job_id, "metrics.json").read_bytes() == metrics
    assert json.loads(pcm("download", job_id, "--to", job_id, "--json")[1])["skipped"] == 1
    assert pcm("status", job_id)[1].splitlines()[-3:] == [
        "outputs\tready: 1 file, 27 B; left out 'latest', which is a link",
        "metric\tloss=0.25",
        "metric\tepochs=3",
    ]


@both_ways
def test_the_commands_wait_with_a_note_and_say_why_there_is_nothing(pcm, rig, ended):
    job_id = ended({}, collected=False)
    waiting = f"pcm: waiting for the outputs of {job_id} to be collected\n"

    late = f"pcm: the outputs of {job_id} are still being collected\n"
    assert pcm("download", job_id, "--timeout", "50ms") == (3, "", waiting + late)
    with rig.working():
        status, out, notes = pcm("outputs", job_id)
    assert (status, out) == (0, "")
    assert notes.endswith(f"pcm: {job_id} left no files in $PCM_OUTPUT\n")


@both_ways
def test_the_best_job_is_found_among_those_that_have_ended(pcm, swept):
    sweep = swept({"acc": 0.5}, {"acc": 0.9, "ends": "failed"}, {"acc": 0.5}, {"loss": 1}, None)

    assert pcm("sweep", "best", sweep.id, "--max", "acc") == (
        0,
        f"{sweep.jobs[1]}\n",
        "pcm: acc=0.9 is the highest of 3 jobs, with lr=1; its state is failed\n"
        "pcm: not compared: 1 job still active, 1 job without that metric\n",
    )
    lowest = json.loads(pcm("sweep", "best", sweep.id, "--min", "acc", "--json")[1])
    assert (lowest["id"], lowest["params"], lowest["value"]) == (sweep.jobs[0], {"lr": "0"}, 0.5)
    assert pcm("sweep", "best", sweep.id, "--min", "ac") == (
        1,
        "",
        f"pcm: no job of {sweep.id} has the metric 'ac'; the metrics are 'acc', 'loss';"
        " 1 of its jobs has not ended\n",
    )
    assert pcm("sweep", "best", sweep.id, "--min", "acc", "--max", "acc")[0] == 2


@both_ways
def test_asking_for_the_best_has_the_outputs_collected(pcm, rig, swept):
    sweep = swept({"acc": 1}, {"acc": 2}, collected=False)

    with pytest.raises(WaitTimeout, match="the outputs of 2 are still being collected"):
        rig.client.best_of_sweep(sweep.id, max="acc", timeout=0)
    assert pcm("sweep", "best", sweep.id, "--max", "acc", "--timeout", "50ms")[0] == 3
    with rig.working():
        assert pcm("sweep", "best", sweep.id, "--max", "acc")[1] == f"{sweep.jobs[1]}\n"


def test_a_sweep_without_metrics_says_how_to_report_them(rig, swept):
    with pytest.raises(Refused, match=r"by writing metrics\.json"):
        rig.client.best_of_sweep(swept({}).id, max="acc")


def test_the_export_gains_a_column_for_each_metric_after_the_others(pcm, swept):
    sweep = swept({"acc": -0.5, "lr": 2, "metrics.lr": 3, "state": 4}, {"=cmd()": 1e-9})

    header, *rows = csv.reader(pcm("sweep", "export", sweep.id)[1].splitlines())

    assert (header[2], header[3], header[10]) == ("lr", "state", "cost")
    assert header[11:] == ["'=cmd()", "acc", "metrics.lr", "metrics.metrics.lr", "metrics.state"]
    assert [row[11:] for row in rows] == [["", "-0.5", "2", "3", "4"], ["1e-09", "", "", "", ""]]


def test_with_no_configuration_a_download_shows_progress_and_needs_no_running_worker():
    Path("job.yaml").write_text("""command: echo weights >"${PCM_OUTPUT:?}/model.pt"\n""")
    with closing(Shell()) as shell:
        job_id = shell.json("run", "job.yaml")["id"]
        screen = shell.on_terminal("download", job_id, "--to", "results")

    assert "8 B/8 B" in screen
    assert Path("results/model.pt").read_text() == "weights\n"
