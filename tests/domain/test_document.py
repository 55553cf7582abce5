import json
import pickle
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.resources import Resources
from pcm.domain.jobs.work import Work
from pcm.domain.kinds import Kind

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

SAMPLE = """\
name: resnet-50
kind: OnlineInference
user: alice
resources:
  card: A100
  cpu: 500m
  memory: 64Gi
  nodes: 2
  internet: Yes
image: torch:2.1
code: {east: "algo:V1", openi: demo/master}
dataset: {east: [a, b], openi: 007}
script: train.py
params: {lr: 1e-4, tag: "a,b"}
env: {B: 1, A: 2}
service: {port: 8080}
max_runtime: 12:00:00
"""


def read(text, source="job.yaml"):
    return JobSpec.from_bytes(text.encode(), source=source, folder="/jobs")


def job(**fields):
    return JobSpec.from_mapping({"command": "true", **fields})


def refusal(make, *args, **fields):
    with pytest.raises(InvalidInput) as caught:
        make(*args, **fields)
    return str(caught.value)


def test_a_document_resolves_to_one_platforms_work():
    assert read(SAMPLE).work_on("east") == Work(
        kind=Kind.SERVICE,
        image="torch:2.1",
        code="algo:V1",
        script="train.py",
        datasets=("a", "b"),
        params=(("lr", "1e-4"), ("tag", "a,b")),
        env=(("B", "1"), ("A", "2")),
        nodes=2,
        cpu=0.5,
        memory_bytes=64 * 2**30,
        internet=True,
        port=8080,
        max_runtime=timedelta(hours=12),
    )
    assert read(SAMPLE).work_on("openi").datasets == ("007",)


@pytest.mark.parametrize("typed", ["1e-4", "007", "no", "null", "~", "1.50", "1:30", "0x1F", ""])
def test_values_from_a_file_arrive_as_typed(typed):
    spec = read(f"command: x\nparams:\n  a: {typed}\nenv:\n  A: {typed}\n")
    assert (spec.params, spec.env) == ((("a", typed),), (("A", typed),))


def test_numbers_from_a_mapping_arrive_as_python_prints_them():
    assert job(params=[["z", 1e-4], ("a", 7)]).params == (("z", "0.0001"), ("a", "7"))


def test_null_means_not_given():
    assert read("command: x\nkey: null\nresources: ~").to_json() == {"command": "x"}
    assert job(key=None, retries=None, resources={"cpu": None}).retries == 0


def test_python_values_are_accepted_as_keywords():
    spec = JobSpec(model="m", resources=Resources(card="T4"), max_wait=timedelta(minutes=90))
    assert spec.to_json() == {"model": "m", "resources": {"card": "T4"}, "max_wait": "1h30m"}
    assert refusal(JobSpec, comand="x") == "comand: unknown key; did you mean command?"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("resources:\n  memroy: 1Gi", "3: resources.memroy: unknown key; did you mean memory?"),
        ("resources:\n  memory: 64", "3: resources.memory: '64' needs a unit, such as 64Gi"),
        ("kind: trian", "2: kind: 'trian' is unknown; did you mean train?"),
        ("Name: x", "2: Name: unknown key; did you mean name?"),
        ("key:", "2: key: must not be empty"),
        ("retries: 101", "2: retries: must be at most 100"),
        ("dataset:\n  east:\n  - a\n  - ''", "5: dataset.east[1]: must not be empty"),
        ("script: t.py", "1: command: give script or command, not both"),
    ],
)
def test_a_mistake_in_a_file_gets_its_line_and_field(text, message):
    assert refusal(read, f"command: x\n{text}") == f"job.yaml:{message}"


def test_a_mistake_in_json_gets_its_line():
    message = refusal(read, '{\n\t"command": "x",\n\t"retries": true\n}', "job.json")
    assert message == "job.json:3: retries: 'true' is not a whole number"


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("name", "a\0b", "NUL"),
        ("command", "\ud800", "surrogate"),
        ("user", "a\x1b[2J", "control characters"),
        ("key", "a\nb", "one line"),
        ("key", "k" * 256, "longer than 255"),
        ("user", True, "expected text"),
        ("command", ["python", "x.py"], "shell line"),
        ("command", " ", "empty"),
        ("image", {}, "empty"),
        ("image", {1: "x"}, "keys must be text"),
        ("platforms", [], "empty"),
        ("retries", True, "not a whole number"),
        ("retries", 1.5, "not a whole number"),
        ("retries", -1, "at least 0"),
        pytest.param("retries", 10**5000, "too large", id="huge"),
        ("max_wait", 60, "needs a unit"),
        ("max_wait", timedelta(seconds=-1), "longer than zero"),
        ("params", {"lr": float("nan")}, "finite"),
        ("params", {"lr": None}, "not null"),
        ("params", {"lr": [1, 2]}, "not a list"),
        ("params", {"--lr": 1}, "leading dashes"),
        ("params", [["a", 1], ["a", 2]], "repeated"),
        ("env", {"1A": "x"}, "variable's name"),
        ("service", {"port": 80}, "only for kind service"),
        ("resources", "big", "expected a mapping"),
        ("resources", {"nodes": 0}, "at least 1"),
        ("resources", {"accelerator": "gpuu"}, "did you mean GPU?"),
        ("resources", {"card": "A100", "cards": 0}, "cannot be 0 when card"),
        ("resources", {"accelerator": "cpu", "cards": 1}, "cannot be CPU when card"),
        ("resources", {"card": "BI-V100", "accelerator": "GPU"}, "is ILUVATAR-GPGPU, not GPU"),
        ("organisation", "vision", "unknown key"),
        ("strategy", "cheapset", "did you mean cheapest?"),
        ("strategy", "ordered", "needs platforms"),
        ("weights", {"east": 1}, "give both weights and `strategy: weighted`"),
        ("replicas", 201, "between 1 and 200"),
        ("replicas", {"east": 0}, "above 0"),
        ("move_after", 30, "unit"),
        ("sweep", {"grid": {"lr": [1]}}, "pcm sweep submit"),
    ],
)
def test_a_bad_value_is_refused_under_its_field(field, value, cause):
    message = refusal(job, **{field: value})
    assert message.startswith(field)
    assert cause in message


@pytest.mark.parametrize(
    "env",
    ["A=hunter2", ["A=hunter2"], {"A=hunter2": ""}, {"A": ["hunter2"]}, {"A": "hunter2\0"}],
)
def test_no_error_repeats_a_variables_value(env):
    assert "hunter2" not in refusal(job, env=env)


def test_repr_hides_variables():
    assert "hunter2" not in repr(job(env={"A": "hunter2"}))


def test_only_a_notebook_needs_nothing_to_run():
    assert JobSpec(kind="DEBUG").kind is Kind.NOTEBOOK
    assert refusal(JobSpec, image="x") == "a job needs one of script, command, code or model"
    assert refusal(read, "# nothing") == "job.yaml: the document is empty"


def test_size_limits_apply_to_mappings():
    cycle = {}
    cycle["params"] = cycle
    shared = ["x"]
    for _ in range(25):
        shared = [shared] * 9
    assert "more than 32 deep" in refusal(JobSpec.from_mapping, cycle)
    assert "larger than 1 MiB" in refusal(job, dataset=shared)
    assert "larger than 1 MiB" in refusal(job, command="训" * 400_000)


@pytest.mark.parametrize(
    ("resources", "count"),
    [
        ({}, 0),
        ({"accelerator": "cpu"}, 0),
        ({"accelerator": "npu"}, 1),
        ({"card": "Z9"}, 1),
        ({"card_memory": "80Gi"}, 1),
        ({"cards": 4}, 4),
    ],
)
def test_the_card_count_follows_what_is_asked_for(resources, count):
    assert job(resources=resources).resources.card_count == count


@pytest.mark.parametrize(
    ("code", "parts"),
    [
        ("repo/main/train.py", ("repo/main", "train.py")),
        ("train.py", (None, "train.py")),
        ("/train.py", ("/", "train.py")),
        ("repo/main", ("repo/main", None)),
    ],
)
def test_a_code_may_include_its_script(code, parts):
    work = JobSpec(code=code).work_on("east")
    assert (work.code, work.script) == parts


def test_a_platform_left_out_of_a_map_is_ruled_out():
    code = {"a": "x", "b": "x", "c": "x/t.py", "d": "x"}
    spec = JobSpec(code=code, script={"a": "t.py"}, command={"b": "go"}, platforms="f")
    assert [spec.missing_on(name) for name in "abcde"] == [None, None, None, "script", "code"]


@pytest.mark.parametrize(
    "fields",
    [
        {"script": "t.py", "command": {"a": "go"}},
        {"script": {"a": "t.py", "b": "t.py"}, "command": {"b": "go"}},
        {"code": "x/t.py", "script": "t.py"},
        {"code": {"a": "x/t.py"}, "command": "go"},
    ],
)
def test_no_platform_gets_two_programs(fields):
    assert refusal(JobSpec, **fields).endswith("not both")


def test_differences_ignore_spelling():
    one = job(resources={"memory": "64Gi", "card": "a100"}, env={"A": 1, "B": 2}, dataset="d")
    resources = {"memory": "65536Mi", "card": "NVIDIA-A100", "cards": 1}
    assert one.differences(job(resources=resources, env={"B": 2, "A": 1}, dataset=["d"])) == []


def test_differences_name_the_fields_that_mean_something_else():
    other = job(params={"b": 2, "a": 1}, resources={"cpu": 2}, retries=0)
    assert job(params={"a": 1, "b": 2}).differences(other) == ["resources", "params"]


def test_defaults_fill_only_what_is_missing():
    kept = read(SAMPLE).with_defaults(user="bob", folder="/other")
    filled = job().with_defaults(user="bob", folder="/other")
    assert (kept.user, kept.folder) == ("alice", "/jobs")
    assert (filled.to_json(), filled.folder) == ({"command": "true", "user": "bob"}, "/other")
    assert refusal(job().with_defaults, user="") == "user: must not be empty"


def test_the_folder_is_no_part_of_the_document():
    spec = read(SAMPLE)
    stored = JobSpec.from_stored(spec.to_json())
    assert (stored, stored.folder) == (spec, None)
    assert pickle.loads(pickle.dumps(spec)).folder == "/jobs"
    assert "unknown key" in refusal(job, folder="/jobs")


words = st.text("ab训😀/:@ 0", min_size=1, max_size=6).filter(str.strip)
values = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=6)
references = words | st.lists(words, min_size=1, max_size=2)
documents = st.fixed_dictionaries(
    {"command": words},
    optional={
        "name": words,
        "kind": st.sampled_from(["train", "Debug"]),
        "dataset": references | st.dictionaries(st.sampled_from("ab"), references, min_size=1),
        "params": st.dictionaries(st.sampled_from("zya"), values | st.integers()),
        "env": st.dictionaries(st.sampled_from("ZYA"), values),
        "max_wait": st.timedeltas(timedelta(seconds=1), timedelta(days=3650)),
        "resources": st.fixed_dictionaries(
            {},
            optional={
                "cpu": st.integers(1, 10**9).map("{}m".format),
                "memory": st.integers(1, 2**63 - 1).map("{}B".format),
                "internet": st.booleans(),
            },
        ),
    },
)


@seeded
@given(documents)
def test_a_stored_document_round_trips_even_with_its_keys_sorted(document):
    spec = JobSpec.from_mapping(document)
    text = json.dumps(spec.to_json(), sort_keys=True)
    assert spec.to_json().keys() == document.keys()
    assert JobSpec.from_stored(json.loads(text)) == spec == read(text, "job.json")


def assert_refused_clearly_or_storable(make):
    try:
        spec, message = make(), ""
    except InvalidInput as error:
        spec, message = None, str(error)
    assert message.isprintable()
    if spec is not None:
        stored = json.dumps(spec.to_json(), ensure_ascii=False, allow_nan=False).encode()
        assert JobSpec.from_stored(json.loads(stored)) == spec


keys = st.sampled_from([*JobSpec.model_fields, *Resources.model_fields])
scalars = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.decimals(), st.binary(), st.text()
)
anything = st.recursive(
    scalars | st.timedeltas(),
    lambda inner: st.lists(inner) | st.dictionaries(keys | st.text() | st.integers(), inner),
    max_leaves=4,
)
pieces = st.sampled_from([*"\n\t :-?[]{},&*!|>'\"%#\\：“\x85\u2028\ufffe", "<<: ", "---", "\\U"])


@seeded
@given(keys, anything)
def test_any_value_is_refused_clearly_or_storable(key, value):
    assert_refused_clearly_or_storable(lambda: job(**{key: value}))
    assert_refused_clearly_or_storable(lambda: job(resources={key: value}))
    assert_refused_clearly_or_storable(lambda: JobSpec.from_mapping(value))


@seeded
@given(st.binary() | st.lists(pieces).map("".join).map(str.encode), st.integers(0, len(SAMPLE)))
def test_any_bytes_are_refused_clearly_or_storable(noise, at):
    for data in (noise, SAMPLE[:at].encode() + noise + SAMPLE[at:].encode()):
        assert_refused_clearly_or_storable(lambda d=data: JobSpec.from_bytes(d, source="-"))
