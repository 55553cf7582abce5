"""A pipeline's page: its steps, its graph and its buttons."""

from itertools import combinations

import pytest

from pcm.domain.jobs.pipelines import PipelineStep
from pcm.domain.states import JobState
from pcm.platforms import PlatformError
from pcm.server.console.pages.pipeline.graph import BOX_HEIGHT, BOX_WIDTH, graph_of
from tests.support.rig import JOB
from tests.support.transfers import outputs_in

STEPS = {"prepare": {}, "train": {"after": ["prepare"]}, "report": {"after": ["prepare", "train"]}}


@pytest.fixture
def pipeline(rig, site):
    """Its first step has succeeded after an hour, and its second has failed after two."""
    pipeline = rig.client.submit_pipeline(JOB | {"name": "resnet", "steps": STEPS})
    for job_id, hours, state in zip(pipeline.jobs, (1, 2), ("succeeded", "failed"), strict=False):
        rig.reach(job_id, "running")
        rig.run_for(hours * 3600, pace=3600)
        site.end(job_id, state, checkpoint={"step": b"40"})
    rig.reach(pipeline.jobs[2], "failed")
    return pipeline


def test_each_step_has_its_state_what_it_comes_after_and_its_cost(pipeline, reader):
    page = reader("vera").get(f"/jobs/{pipeline.id}")

    assert page.texts(".steps td:nth-child(2) .state") == ["Succeeded", "Failed", "Failed"]
    assert page.texts("#step-report td:nth-child(3) .state") == ["train", "prepare"]
    assert page.texts(".steps td:last-child") == ["1.00", "2.00", ""]
    assert page.words("#total-cost dd") == "3.00"
    assert [x["href"] for x in page.select("#graph a")] == [f"/jobs/{x}" for x in pipeline.jobs]
    assert page.texts("#graph text:last-child") == ["Succeeded", "Failed", "Did not run"]
    assert not page.select("#group-actions button, [data-live]")


@pytest.mark.parametrize(
    ("button", "checkpoint"),
    [("Retry 2 steps", None), ("Resume from checkpoints", {"step": b"40"})],
)
def test_a_retry_keeps_what_earlier_jobs_cost(rig, site, pipeline, reader, button, checkpoint):
    alice = reader("alice")

    page = alice.press(alice.get(f"/pipelines/{pipeline.id}"), button)

    assert page.texts(".tally li") == ["Succeeded 1", "Queued 2"]
    assert page.words("#step-train td:last-child") == "2.00"
    assert page.select_one("#step-train small a")["href"] == f"/jobs/{pipeline.jobs[1]}"
    copy = rig.reach(rig.client.get_pipeline(pipeline.id).jobs[1], "running")
    assert site.checkpoints.get(copy.id) == checkpoint


def test_a_manager_may_stop_it_but_not_retry_it_and_others_cannot_see_it(rig, reader):
    path = f"/pipelines/{rig.client.submit_pipeline(JOB | {'steps': STEPS}).id}"
    mona, bob = reader("mona"), reader("bob")
    bob.get(path, 404)
    bob.post(f"{path}/stop", 404, confirmed="yes")

    question = mona.press(mona.get(path), "Stop")
    assert "the 3 jobs that have not ended" in question.text

    assert mona.press(question, "Stop its jobs").words("#state") == "Stopped"
    mona.post(f"{path}/retry", 403, nonce="n")


def test_an_ended_pipeline_is_live_until_its_outputs_are_collected(rig, site, reader):
    pipeline = rig.client.submit_pipeline(JOB | {"steps": {"train": {}}})
    job_id, path = rig.reach(pipeline.jobs[0], "running").id, f"/pipelines/{pipeline.id}"
    site.before["collect"] += [PlatformError("the disk is busy")]
    site.end(job_id, output={"model.pt": b"x"}, has_outputs=True)
    rig.reach(job_id, "succeeded")

    assert reader("alice").get(path).select("#pipeline[data-live]")
    outputs_in(rig, job_id, "ready", pace=300)
    page = reader("alice").get(path)
    assert "1 file" in page.words("#step-train")
    assert not page.select("[data-live]")


def test_the_densest_pipeline_has_a_small_page_without_a_graph(rig, reader):
    first = {f"a{n}": {} for n in range(50)}
    steps = first | {f"b{n}": {"after": list(first)} for n in range(50)}
    path = f"/pipelines/{rig.client.submit_pipeline(JOB | {'steps': steps}).id}"

    page = reader("alice").get(path)

    assert len(page.select(".steps tbody tr")) == 100
    assert not page.select("#graph")
    assert len(page.encode()) < 150_000


def steps_of(**after):
    fields = {"job_id": "j", "state": JobState.QUEUED, "earlier_jobs": ()}
    return [PipelineStep(name=name, after=tuple(each), **fields) for name, each in after.items()]


def test_in_the_graph_a_step_is_right_of_those_before_it_and_overlaps_nothing():
    steps = steps_of(a="", b="a", c="a", d="bc", e="", f="de")

    graph = graph_of(steps)

    boxes = {box.step.name: box for box in graph.boxes}
    assert all(boxes[x].x + BOX_WIDTH < boxes[step.name].x for step in steps for x in step.after)
    assert all(a.x != b.x or abs(a.y - b.y) > BOX_HEIGHT for a, b in combinations(graph.boxes, 2))
    assert all(0 <= box.y <= graph.height - BOX_HEIGHT for box in graph.boxes)
    # The line from e passes two columns on its way to f.
    assert sum(line.endswith(f"h{BOX_WIDTH}") for line in graph.lines) == 2


def test_the_graph_leaves_out_a_line_that_others_imply():
    assert len(graph_of(steps_of(a="", b="a", c="ab")).lines) == 2
    assert graph_of(steps_of(a="", b="")) is None
