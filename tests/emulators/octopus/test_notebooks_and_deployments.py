import pytest

NOTEBOOKS = "/v1/developmanage/notebook"
DEPLOYMENTS = "/v1/deploymanage/modeldeploy"
PAGE = {"pageIndex": 1, "pageSize": 100}
PLACE = {"name": "pcm-1", "resourcePool": "common-pool", "resourceSpecId": "a100-1"}
NOTEBOOK = {**PLACE, "taskNumber": 1, "imageId": "img1"}
MODEL = {"modelId": "m1", "modelVersion": "V1", "modelFrame": "pytorch"}
DEPLOYMENT = {**PLACE, **MODEL, "domain": "https://octopus.example.test"}


def test_a_notebook_keeps_its_id_and_url_when_started_again(emu, api):
    id = api.payload("POST", NOTEBOOKS, json=NOTEBOOK)["id"]
    one = f"{NOTEBOOKS}/{id}"
    first = api.payload("GET", one)["notebook"]
    assert first["tasks"] == [{"name": "task0", "url": f"/notebook_{id}_task0"}]
    assert (first["status"], emu.job(id).time_limit) == ("running", 7200)
    assert api.refusal("DELETE", one) == api.refusal("POST", f"{one}/start", json={}) == (14001, 2)
    api.payload("POST", f"{one}/stop", json={})
    assert api.refusal("POST", f"{one}/stop", json={}) == (14001, 2)
    api.payload("POST", f"{one}/start", json={"autoStopDuration": -1})
    [second] = api.payload("GET", NOTEBOOKS, params=PAGE)["notebooks"]
    assert (second["id"], second["status"], emu.jobs()[1].time_limit) == (id, "running", None)
    assert second["notebookJobId"] != first["notebookJobId"]


def test_a_deployment_reports_capitalised_statuses(emu, api):
    emu.pending_for, emu.preparing_for = None, 0
    id = api.payload("POST", DEPLOYMENTS, json=DEPLOYMENT)["serviceId"]

    def status():
        return api.payload("GET", f"{DEPLOYMENTS}/{id}")["depInfo"]["status"]

    assert (status(), emu.job(id).kind) == ("Creating", "service")
    emu.start_job(id)
    assert status() == "Available"
    api.payload("POST", f"{DEPLOYMENTS}/{id}/stop", json={})
    assert status() == "Stopped"
    api.payload("DELETE", DEPLOYMENTS, json={"jobIds": [id]})
    assert api.payload("GET", DEPLOYMENTS, params=PAGE) == {"totalSize": 0, "depInfos": None}


@pytest.mark.parametrize(
    ("path", "body", "codes"),
    [
        (NOTEBOOKS, {**NOTEBOOK, "name": "n" * 31}, (10003, 1)),
        (NOTEBOOKS, {**NOTEBOOK, "taskNumber": 0}, (10003, 1)),
        (NOTEBOOKS, {**NOTEBOOK, "resourcePool": "other"}, (14013, 2)),
        (NOTEBOOKS, {**NOTEBOOK, "datasetId": "other"}, (10054, 6)),
        (DEPLOYMENTS, {**DEPLOYMENT, "domain": "octopus.example.test"}, (10003, 1)),
        (DEPLOYMENTS, {**DEPLOYMENT, "modelFrame": "onnx"}, (25001, 5)),
        (DEPLOYMENTS, {**DEPLOYMENT, "resourcePool": "other"}, (25006, 11)),
    ],
)
def test_a_bad_create_is_refused_with_its_kinds_code(emu, api, path, body, codes):
    assert api.refusal("POST", path, json=body) == codes
    assert emu.jobs() == []


def test_each_kind_has_its_own_names_and_ids(emu, api):
    api.create("pcm-1")
    notebook = emu.add_job("pcm-1", kind="notebook")
    api.payload("POST", DEPLOYMENTS, json=DEPLOYMENT)
    assert api.refusal("POST", NOTEBOOKS, json=NOTEBOOK) == (14008, 7)
    assert api.refusal("POST", DEPLOYMENTS, json=DEPLOYMENT) == (15011, 1)
    assert api.refusal("GET", f"{api.JOBS}/{notebook.id}") == (10054, 6)
    assert api.names() == ["pcm-1"]
