"""Planning and submitting from the page for a new job, without a browser."""

import pytest

from pcm import JobSpec
from pcm.emulators.c2net import C2NetEmulator
from pcm.store import jobs
from tests.console.form_filling import open_as
from tests.support.console import HOSTILE

FORM = {"image": "img1", "command": "python train.py"}
YAML = "image: img1\ncommand: python train.py\n"
A100 = YAML + "resources: {card: A100}\nmax_runtime: 10h\n"
PLAN, SUBMIT = "Show the plan", "Submit the job"


@pytest.fixture
def form(api):
    return open_as(api, "alice", "/jobs/new")


@pytest.fixture
def editor(api):
    return open_as(api, "alice", "/jobs/new?view=yaml")


def test_a_plan_stores_nothing_and_its_button_makes_one_job(rig, form):
    planned = form.press(PLAN, FORM | {"name": HOSTILE, "params": "lr = 1e-4\n\ntag=a=b"})
    assert rig.client.list() == []

    first, second = planned.press(SUBMIT), planned.press(SUBMIT)

    (job,) = rig.client.list()
    assert first.location == second.location == f"/jobs/{job.id}"
    assert (job.user, job.name) == ("alice", HOSTILE)
    assert job.document["params"] == [["lr", "1e-4"], ["tag", "a=b"]]


def test_a_job_that_was_edited_after_its_plan_is_planned_again(rig, form):
    edited = form.press(PLAN, FORM).press(SUBMIT, {"resources.card": "A100"})

    assert rig.client.list() == []
    assert "Nothing was submitted" in edited.text("#plan")
    edited.press(SUBMIT)
    assert rig.client.list()[0].document["resources"] == {"card": "A100"}


def test_a_key_that_was_used_before_leads_to_the_first_job(rig, editor):
    job_id = rig.submit(key="k")

    answer = editor.press(PLAN, {"yaml": YAML + "key: k"}).press(SUBMIT)

    assert answer.location == f"/jobs/{job_id}"
    assert "nothing new runs" in answer.open("/account").text(".banner")


def test_the_plan_has_the_place_the_price_the_objections_and_the_warnings(build, east, west, serve):
    api = serve(build(east=east, west=west))
    api.rig.client.cordon("east", reason=HOSTILE)
    text = A100.replace("train.py", "train.py &") + "replicas: 2\nretries: 1\nenv: {A: ''}"

    plan = open_as(api, "alice", "/jobs/new?view=yaml").press(PLAN, {"yaml": text})

    assert "It would run on west . 1 x A100, 8 CPU, 64Gi" in plan.text("#plan .success")
    assert plan.text(".figures") == "Price per hour 4.00 Costs at most 80.00"
    assert "is tried 2 times" in plan.text("#plan .hint")
    assert "Not on east The platform is cordoned" in plan.text(".objections")
    assert HOSTILE in plan.text(".objections")
    assert "no value: A" in plan.text("#warnings")
    assert "ends in &" in plan.text("#warnings").replace("`", "")


def test_a_job_that_must_wait_has_its_reason_and_the_range_of_its_price(build, east, west, serve):
    api = serve(build(east=east, west=west))
    for spec in api.rig.client.specs(platform="west", card="A100"):
        api.rig.client.price_spec(spec.id, "5")
    api.rig.client.set_quota(user="alice", jobs=1)
    api.rig.running()

    plan = open_as(api, "alice", "/jobs/new?view=yaml").press(PLAN, {"yaml": A100})

    assert "It would be accepted, and wait. A quota is full" in plan.text("#plan .warning")
    assert "Not on" not in plan.text("#plan")
    assert plan.text(".figures") == "Price per hour 2.00 – 5.00 Costs at most 50.00"
    assert plan.has_button(SUBMIT)


def test_the_plan_says_where_outputs_cannot_be_downloaded_from(build, east, serve):
    with C2NetEmulator() as far:
        rig = build(east=east, far=far)
        editor = open_as(serve(rig), "alice", "/jobs/new?view=yaml")

        def remark(platform):
            plan = editor.press(PLAN, {"yaml": YAML + f"platforms: [{platform}]"})
            assert plan.has_button(SUBMIT)
            return plan.text(".no-downloads")

        assert "cannot fetch files from far," in remark("far")
        assert remark("east") == ""


def test_the_plan_says_what_a_dearer_spec_could_cost_and_when_no_cost_is_known(rig, editor):
    any_card = YAML + "resources: {cards: 1}\n"

    limited = editor.press(PLAN, {"yaml": any_card + "max_runtime: 10h"})
    unlimited = editor.press(PLAN, {"yaml": any_card})

    assert limited.text(".figures") == "Price per hour 1.00 Costs at most 10.00"
    assert "a dearer spec could make it 20.00" in limited.text("#plan")
    assert unlimited.text(".figures") == "Price per hour 1.00 Costs at most Not known"
    assert "Give a time limit" in unlimited.text("#plan")


def test_a_job_that_would_be_refused_cannot_be_submitted(editor):
    plan = editor.press(PLAN, {"yaml": YAML + "resources: {card: H100}"})

    assert "It would be refused" in plan.text("#plan")
    assert "Not on east No spec fits" in plan.text(".objections")
    assert not plan.has_button(SUBMIT)


def test_a_sweep_is_priced_as_a_whole_and_leads_to_its_page(rig, editor):
    text = A100 + "sweep: {grid: {lr: [1, 2, 3]}}"

    plan = editor.press(PLAN, {"yaml": text})
    answers = [plan.press("Submit 3 jobs") for _ in range(2)]

    assert plan.text(".figures") == "Jobs 3 Each job, per hour 2.00 Costs at most 60.00"
    points = rig.client.list()
    assert len(points) == 3
    assert {each.location for each in answers} == {f"/sweeps/{points[0].sweep_id}"}


def test_a_pipeline_is_planned_by_step_and_leads_to_its_page(rig, editor):
    text = A100 + "steps: {train: {}, score: {after: train, max_runtime: 1h}}"

    plan = editor.press(PLAN, {"yaml": text})
    answers = [plan.press("Submit 2 jobs") for _ in range(2)]

    assert plan.text("#plan h3") == "train score"
    assert "It starts after train." in plan.text("#plan")
    assert plan.text(".figures") == "Jobs 2 Costs at most 22.00"
    (pipeline,) = rig.client.pipelines()
    assert {each.location for each in answers} == {f"/pipelines/{pipeline.id}"}


def test_the_form_offers_only_what_its_user_may_choose(build, east, serve):
    rig = build(east=east, here={"type": "local", "open_to_users": False})
    api = serve(rig)
    for org, members in [("vision", ["alice"]), ("speech", ["alice", "bob"]), ("other", ["bob"])]:
        rig.client.add_org(org, members)
    specs = rig.client.specs(platform="east")
    rig.client.add_scene("all", kind="train", specs=[x.id for x in specs if x.card == "A100"])
    rig.client.add_scene("few", kind="train", specs=[x.id for x in specs], orgs=["other"])
    for spec in specs:
        if spec.card == "BI-V100":
            rig.client.unshelve(spec.id)
    rig.client.set_secret("HERS", "value", user="alice")
    rig.client.set_secret("HIS", "value", user="bob")

    form, operators = open_as(api, "alice", "/jobs/new"), open_as(api, "o", "/jobs/new", "operator")

    assert form.options("platforms") == ["east"]
    assert "A100" in form.options("resources.card")
    assert "BI-V100" not in form.options("resources.card")
    assert form.options("org") == ["", "speech", "vision"]
    assert form.options("secrets") == ["HERS"]
    assert operators.options("platforms") == ["east", "here"]
    assert operators.options("org") == operators.options("secrets") == []


def test_a_viewer_gets_neither_the_page_nor_a_plan(api):
    page = open_as(api, "vera", "/jobs/new", "viewer")

    assert page.status == page.session.post("/jobs/new", data=FORM).status_code == 403


def test_an_error_in_the_form_is_at_its_field_and_loses_nothing(rig, form):
    cases = [
        ({"resources.memory": "64"}, "resources.memory", "unit"),
        ({"max_runtime": "soon"}, "max_runtime", "soon"),
        ({"command": ""}, "command", "needs one of"),
        ({"script": "a.py"}, "command", "not both"),
        ({"params": "a=1\nb: 2"}, "params", "line 2: expected name=value, not name: value"),
        ({"params": "a＝1"}, "params", "full-width"),
        ({"env": "A=1\nA=2"}, "env", "line 2: an earlier line"),
        ({"env": "A B=1"}, "env", "only letters"),
        ({"env": "export A=1"}, "env", "line 1: leave out the word export"),
        ({"env": 'A="b c"'}, "env", "line 1: leave out the quotes"),
        ({"params": "a=“b”"}, "params", "line 1: leave out the quotes"),
        ({"params": "lr=0.1, epochs=3"}, "params", "line 1: put each name=value on a line"),
        ({"params": "a=1\n#b=2"}, "params", "line 2: this field takes no comments"),
        ({"image": "'img1'"}, "image", "leave out the quotes"),
        ({"service.port": "80"}, "service.port", "only for kind service"),
        ({"org": "speech"}, "org", "not a member"),
        ({"secrets": "GONE"}, "secrets", "has no secret GONE"),
        ({"other": "hold: no\nmemroy: 1"}, "other", "line 2: memroy: unknown key"),
        ({"other": "resources: {cpu: x}"}, "other", "line 1: resources.cpu"),
        ({"other": "a: [\n"}, "other", "not valid YAML"),
        ({"other": "image: x"}, "image", "also given under other fields"),
        ({"other": "resources: 1", "resources.cpu": "1"}, "resources.cpu", "also given"),
        ({"other": "after: abcdefghijkl"}, "other", "line 1: after:"),
        ({"other": "user: bob"}, "other", "line 1: user: 'alice' may not submit"),
    ]
    for typed, field, message in cases:
        refused = form.press(PLAN, FORM | typed)

        assert message in refused.errors.get(field, ""), (typed, refused.text(".danger"))
        kept = refused.values(PLAN)
        assert {name: kept[name][0] for name in FORM | typed} == FORM | typed
    assert rig.client.list() == []


def test_what_is_pasted_into_the_form_is_read_as_it_looks(form):
    clean = {"name": "a", "retries": "2", "max_runtime": "1.5h", "params": "lr=1\nb=2"}
    pasted = {
        "name": "\ufeffa\xa0",
        "image": "img1\u200b",
        "retries": "２",
        "max_runtime": "１。５ｈ\u3000",
        "params": "\ufefflr\xa0=\t1\u200b\r\n\u200b\r\nb=2\r\n",
    }

    first, second = (form.press(PLAN, FORM | each) for each in (clean, pasted))

    assert first.values(SUBMIT)["planned"] == second.values(SUBMIT)["planned"]
    assert not second.text("#warnings")


def test_a_character_that_only_looks_right_gets_a_warning(form, editor):
    cases = [
        ("command", "python\xa0train.py", "command has the character U+00A0 (no-break space)"),
        ("command", "python train.py —lr 1", "em dash"),
        ("command", "python train.py --tag “训练”", "left double quotation mark"),
        ("setup", "\ufeffpip install x", "setup has the character U+FEFF"),
        ("image", "img：1", "image has the character U+FF1A (fullwidth colon)"),
        ("params", "lr=0。1", "params.lr has the character U+3002"),
        ("params", "ｌｒ=1", "params has the character U+FF4C"),
        ("name", "基线\xa0二", "name has the character U+00A0"),
        ("env", "KEY=hunter\u200b2", "env.KEY has the character U+200B"),
    ]
    for field, text, message in cases:
        warnings = form.press(PLAN, FORM | {field: text}).text("#warnings")

        assert message in warnings
        assert "hunter" not in warnings
    steps = "image: img1\nsteps: {a: {command: python\xa0a.py}}"
    assert "steps.a.command has" in editor.press(PLAN, {"yaml": steps}).text("#warnings")


def test_prose_and_flags_are_not_taken_for_mistakes(rig, form):
    typed = {
        "name": "基线（第二次）",
        "command": "# 说明：训练\npython train.py --prompt '他说：“好”'",
        "env": "XLA_FLAGS=--a=1 --b=2\nJAVA=-Xmx1g --c=3",
    }

    plan = form.press(PLAN, FORM | typed)

    assert plan.has_button(SUBMIT)
    assert not plan.text("#warnings")


def test_pasted_yaml_gets_the_answer_that_the_api_gives(api, editor):
    clean = "name: 训练\n" + YAML
    accepted = ["\ufeff" + clean, clean.replace("\n", "\r\n"), clean.replace("\n", "\r")]
    refused = [
        clean + "resources:\n\tcpu: 1",
        clean.replace("img1", "“img1”"),
        clean.replace("image: ", "image："),
        clean.replace("image: ", "image:\xa0"),
        f"```yaml\n{clean}```",
        clean + "resources:\n  memroy: 1Gi",
        clean + "name: again",
        '{"command": "x",}',
        "a: " + "[" * 5000,
        "a: &a [x, x]\n"
        + "".join(
            f"{'a' * (n + 1)}: &{'a' * (n + 1)} [*{'a' * n}, *{'a' * n}]\n" for n in range(1, 25)
        ),
        clean + "#" * 2**20,
    ]
    direct = api.session("alice")

    digests = {
        editor.press(PLAN, {"yaml": x}).values(SUBMIT)["planned"][0] for x in [clean, *accepted]
    }
    assert len(digests) == 1
    for text in refused[:-1]:
        message = direct.post("/v1/plans", data=text.encode()).json()["error"]["message"]
        expected = message.replace("body: ", "").replace("body:", "line ")
        assert editor.press(PLAN, {"yaml": text}).errors == {"yaml": expected}
    too_large = editor.press(PLAN, {"yaml": refused[-1]})
    assert too_large.errors == {"yaml": "the document is larger than 1 MiB"}
    assert too_large.values(PLAN)["yaml"] == refused[-1:]


def test_the_limit_on_size_holds_for_the_form_too(form):
    refused = form.press(PLAN, FORM | {"setup": "#" * 2**19, "command": "x" * 2**19})

    assert "larger than 1 MiB" in refused.text(".danger")


def test_no_path_on_the_server_is_read(rig, editor, tmp_path):
    (tmp_path / "job.yaml").write_text(YAML)
    cases = {
        str(tmp_path / "job.yaml"): "expected fields",
        f"{YAML}workdir: {tmp_path}": "line 3: workdir: a browser cannot send a folder",
        f"{YAML}workdir: .\nsweep: {{grid: {{a: [1]}}}}": "line 3: workdir: a browser",
        f"{YAML}workdir: .\nsteps: {{a: {{}}}}": "line 3: workdir: a browser",
        f"{YAML}steps:\n  a:\n    workdir: .": "line 5: steps.a.workdir: a browser",
        f"{YAML}workdir: {tmp_path}\nsnapshot: {'a' * 64}": "",
    }
    for text, message in cases.items():
        answer = editor.press(PLAN, {"yaml": text})

        assert answer.errors["yaml"].startswith(message)
    assert str(tmp_path) not in rig.dump()


def test_a_job_is_not_given_the_folder_of_the_server(rig, form):
    form.press(PLAN, FORM).press(SUBMIT)

    with rig.db.read() as tx:
        (document,) = jobs.documents(tx, [rig.client.list()[0].id]).values()
    assert document.folder is None


# Switching between the form and YAML

EVERYTHING = """\
# The big run.
name: "  padded "
kind: debug
platforms: [west, east]
strategy: ordered
resources: {card: H100, internet: yes, cpu: 500m}
image: {east: img1, west: null}
dataset: [a, b]
setup: [pip install x, "echo “hi”"]
command: |
  python train.py "$@"
params: {lr: 1e-4, none: null, pad: " x"}
env: {B: "007", A: "", C: "null"}
secrets: GONE
labels: {team: 视觉, note: a b=c}
org: nobody
code: '"quoted"'
"""


def test_yaml_comes_back_from_the_form_with_its_comments(editor):
    form = editor.press("Form", {"yaml": EVERYTHING})

    assert "comments" in form.text(".draft .banner")
    assert form.values(PLAN)["platforms"] == ["west", "east"]
    assert form.press("YAML").values(PLAN)["yaml"] == [EVERYTHING]


def test_an_edit_in_the_form_changes_only_its_field(editor):
    form = editor.press("Form", {"yaml": EVERYTHING})

    (text,) = form.press("YAML", {"resources.cpu": "2"}).values(PLAN)["yaml"]

    before, after = (JobSpec.from_bytes(x.encode(), source="job") for x in (EVERYTHING, text))
    assert after == before.model_copy(
        update={"resources": before.resources.model_copy(update={"cpu": 2})}
    )


def test_the_form_comes_back_from_yaml_even_with_mistakes_in_it(form):
    typed = {"name": HOSTILE, "command": "\n a: “b”\n", "retries": "null", "params": "b=2\na="}

    kept = form.press("YAML", typed).press("Form").values(PLAN)

    assert {name: kept[name][0] for name in typed} == typed
    assert kept["other"] == [""]


def test_yaml_that_cannot_be_read_stays_in_view(editor):
    refused = editor.press("Form", {"yaml": "name: x\nimage： y"})

    assert refused.errors["yaml"].startswith("line 2: ")
    assert refused.values(PLAN)["yaml"] == ["name: x\nimage： y"]
