"""Reading a pipeline's file: defaults, order and errors. Also the overrides of any document."""

import textwrap

import pytest

from pcm import InvalidInput, JobSpec, PipelineSpec, SweepSpec
from pcm.domain.jobs.overrides import Overrides


def read(text):
    return PipelineSpec.from_bytes(textwrap.dedent(text).strip().encode(), source="p.yaml")


@pytest.mark.parametrize(
    ("defaults", "own", "expected"),
    [
        ("params: {a: 1, b: 2}", "params: {c: 1e-4, a: 03}", "params: {a: 03, b: 2, c: 1e-4}"),
        ("env: [[A, x], [B, y]]", "env: [[B, z]]", "env: {A: x, B: z}"),
        ("env: {A: x, B: y}", "env: {A: null, B: 'null'}", "env: {B: 'null'}"),
        ("labels: {a: x}, retries: 2", "labels: null, retries: ~", ""),
        ("platforms: [east, west]", "platforms: west", "platforms: west"),
        ("image: {east: a, west: b}", "image: {west: c}", "image: {west: c}"),
        ("after: aaaaaaaaaaaa", "after: [bbbbbbbbbbbb]", "after: [bbbbbbbbbbbb, aaaaaaaaaaaa]"),
        ("code: repo", "workdir: .", "workdir: ."),
        ("strategy: weighted, weights: {east: 1}", "strategy: cheapest", ""),
        ("resources: {card: A100}", "resources: {cards: 8}", "resources: {card: A100, cards: 8}"),
        (
            "resources: {card: A100, cpu: 4}",
            "resources: {cards: 0}",
            "resources: {cpu: 4, cards: 0}",
        ),
        (
            "resources: {card: A100, cards: 2}",
            "resources: {accelerator: NPU}",
            "resources: {accelerator: NPU, cards: 2}",
        ),
        ("resources: {cards: 2}", "resources: {accelerator: cpu}", "resources: {accelerator: CPU}"),
    ],
)
def test_a_step_combines_its_fields_with_the_defaults(defaults, own, expected):
    pipeline = read(f"{{command: x, {defaults}, steps: {{a: {{{own}}}}}}}")

    assert pipeline.steps["a"] == JobSpec.from_bytes(
        f"{{command: x, {expected}}}".encode(), source="j"
    )


def test_a_steps_program_replaces_a_default_of_the_other_form():
    scripted = read("{command: x, shell: bash, steps: {a: {script: a.py}}}").steps["a"]
    commanded = read("{script: a.py, steps: {a: {command: x}}}").steps["a"]

    assert (scripted, commanded) == (JobSpec(script="a.py"), JobSpec(command="x"))


def test_steps_keep_their_order_except_to_follow_what_they_wait_for():
    pipeline = read("""
        name: exp
        key: k
        user: alice
        command: x
        steps:
          report: {after: [Evaluate], name: mine}
          evaluate: {inputs: {weights: train, base: abcdefabcdef}}
          lint:
          train: {}
    """)

    assert list(pipeline.graph().items()) == [
        ("lint", []),
        ("train", []),
        ("evaluate", ["train"]),
        ("report", ["evaluate"]),
    ]
    job = pipeline.job_for("evaluate", {"train": "t" * 12})
    assert (job.name, job.key, job.user) == ("exp-evaluate", None, "alice")
    assert job.inputs == {"weights": "t" * 12, "base": "abcdefabcdef"}
    assert pipeline.job_for("report", {}).name == "mine"
    assert PipelineSpec.from_mapping(pipeline.to_json()) == pipeline


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("", "p.yaml: steps: is required"),
        ("steps:", "p.yaml:2: steps: a pipeline must have between 1 and 100 steps"),
        ("steps: [a]", "p.yaml:2: steps: expected a mapping"),
        ("steps:|  a: python a.py", "p.yaml:3: steps.a: expected a mapping"),
        ("steps:|  Train: {}", "p.yaml:3: steps.Train: a step's name may have"),
        ("stesp:|  a: {}", "p.yaml:2: stesp: unknown key; did you mean steps?"),
        (
            "steps:|  a:|    comand: y",
            "p.yaml:4: steps.a.comand: unknown key; did you mean command",
        ),
        ("steps:|  a:|    steps: {b: {}}", "p.yaml:4: steps.a.steps: a step cannot have steps"),
        ("steps:|  a:|    key: k", "p.yaml:4: steps.a.key: belongs to the whole pipeline"),
        ("steps:|  a:|    sweep: {}", "p.yaml:4: steps.a.sweep: a pipeline cannot contain a sweep"),
        ("sweep: {}|steps: {a: {}}", "p.yaml:2: sweep: a pipeline cannot contain a sweep"),
        ("steps:|  a: {command: null}", "p.yaml:3: steps.a: a job needs one of script"),
        (
            "resources: {cpu: lots}|steps:|  a: {resources: {cards: 1}}",
            "p.yaml:2: resources.cpu: ",
        ),
        (
            "resources: {cpu: 1}|steps:|  a: {resources: {cpu: lots}}",
            "p.yaml:4: steps.a.resources.cpu: ",
        ),
        ("env: [a]|steps:|  a: {env: {B: c}}", "p.yaml:2: env[0]: expected a [name, value] pair"),
        ("env: {B: c}|steps:|  a: {env: [[A, 1], [A, 2]]}", "p.yaml:4: steps.a.env[1]: the name A"),
        (
            "steps:|  train: {}|  b:|    inputs: {w: trian}",
            "p.yaml:5: steps.b.inputs.w: 'trian' is neither a step nor a job's full id;"
            " did you mean train?",
        ),
        (
            "steps:|  tokenization: {}|  b: {after: tokenisation}",
            "p.yaml:4: steps.b.after: 'tokenisation' is neither a step nor a job's full id",
        ),
        (
            "after: a|steps:|  a: {}",
            "p.yaml:2: after: a step cannot wait for itself (for the step a)",
        ),
        ("steps:|  a: {}|  b: {resume: a}", "p.yaml:4: steps.b.resume: must be the id of a job"),
        (
            "steps:|  a: {after: b}|  b: {after: c}|  c: {inputs: {w: a}}",
            "p.yaml:3: steps.a: no step of a cycle could start: a waits for b, which waits for c,"
            " which waits for a",
        ),
    ],
)
def test_an_error_gives_the_line_of_the_value_at_fault(lines, message):
    with pytest.raises(InvalidInput) as caught:
        read("command: x\n" + lines.replace("|", "\n"))

    assert str(caught.value).startswith(message)


def test_a_pipeline_is_limited_in_steps_and_in_size_with_its_defaults():
    steps = {f"s{number}": {} for number in range(100)}

    assert len(PipelineSpec.from_mapping({"command": "x", "steps": steps}).steps) == 100
    with pytest.raises(InvalidInput, match="between 1 and 100 steps"):
        PipelineSpec.from_mapping({"command": "x", "steps": steps | {"more": {}}})
    with pytest.raises(InvalidInput, match="the steps are larger than 1 MiB"):
        PipelineSpec.from_mapping({"command": "x" * 20_000, "steps": steps})


@pytest.mark.parametrize("form", [JobSpec, SweepSpec])
def test_a_pipeline_that_is_read_as_something_else_says_what_to_call(form):
    with pytest.raises(InvalidInput, match=r"Client\.submit_pipeline, POST /v1/pipelines"):
        form.from_mapping({"steps": {"a": {"command": "x"}}})


def test_overrides_keep_the_order_of_names_and_the_folder():
    text = b"{command: x, params: {a: 1, b: 2}, env: {A: x}, platforms: east}"
    job = JobSpec.from_bytes(text, source="j", folder="/project")
    overrides = Overrides(params={"c": "", "a": "1e-4"}, env={"B": "null"}, platforms=("west",))

    changed = overrides.on(job)

    assert changed.params == (("a", "1e-4"), ("b", "2"), ("c", ""))
    assert changed.env == (("A", "x"), ("B", "null"))
    assert (changed.platforms, changed.folder) == (("west",), "/project")


def test_an_override_leaves_a_parameter_of_the_grid_one_value():
    sweep = SweepSpec(command="x", sweep={"grid": {"lr": [1, 2], "seed": [1, 2]}})

    points = Overrides(params={"lr": "5", "epochs": "1"}, name="n").on(sweep).points()

    assert [(each.name, dict(each.params)) for each in points] == [
        ("n-0", {"epochs": "1", "lr": "5", "seed": "1"}),
        ("n-1", {"epochs": "1", "lr": "5", "seed": "2"}),
    ]


def test_an_override_changes_a_parameter_only_in_the_steps_that_have_it():
    pipeline = read("{command: x, steps: {a: {params: {lr: 1}}, b: {}}}")

    changed = Overrides(params={"lr": "2", "seed": "3"}, env={"A": "b"}, name="n").on(pipeline)

    assert [(x.params, x.env, x.name) for x in changed.steps.values()] == [
        ((("lr", "2"), ("seed", "3")), (("A", "b"),), None),
        ((("seed", "3"),), (("A", "b"),), None),
    ]
    assert changed.name == "n"
