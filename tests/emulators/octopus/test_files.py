import io
import math
import os
import zipfile

import pytest
import requests

from pcm.emulators.faults import DropReply, HttpError

ALGORITHMS = "/v1/algorithmmanage/myalgorithm"
DATASETS = "/v1/datasetmanage/dataset"
PAGE = {"pageIndex": 1, "pageSize": 100}
FILE = {"fileName": "code.zip"}
CODE = {"train.py": b"print(1)", ".env": b"A=1", "lib/.keep": b"", "run.sh": b"true"}


@pytest.fixture(autouse=True)
def no_delays(emu):
    emu.unpacking_for = emu.copying_for = emu.zipping_for = 0


def bare(method, url, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, url, timeout=30, **options)


def zip_of(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o755 if name.endswith(".sh") else 0o644) << 16
            writer.writestr(entry, content)
    return archive.getvalue()


def new_algorithm(api, name="a"):
    """Create an algorithm, and return its id and the path of its first version."""
    body = {"algorithmName": name, "modelName": f"{name}-model"}
    id = api.payload("POST", ALGORITHMS, json=body)["algorithmId"]
    return id, f"/v1/algorithmmanage/algorithm/{id}/version/V1"


def upload_url(api, version):
    body = {**FILE, "domain": api.emu.url}
    return api.payload("POST", f"{version}/upload", json=body)["uploadUrl"]


def upload(api, version, archive):
    assert bare("PUT", upload_url(api, version), data=archive).status_code == 200
    api.payload("PUT", f"{version}/uploadconfirm", json=FILE)


def ready_algorithm(api, name="a"):
    id, version = new_algorithm(api, name)
    upload(api, version, zip_of(CODE))
    return {"algorithmId": id, "algorithmVersion": "V1"}


def run(api, name, files, algorithm):
    id = api.create(name, **algorithm)
    api.emu.write_output(id, files)
    api.emu.finish(id)
    return api.emu.filed_as(id)


def version_path(filed_as):
    return "/v1/modelmanage/model/{}/version/{}".format(*filed_as.split(":"))


def download(api, filed_as):
    path, query = f"{version_path(filed_as)}/download", {"domain": api.emu.url}
    return io.BytesIO(bare("GET", api.payload("GET", path, params=query)["downloadUrl"]).content)


def test_a_job_gets_its_code_without_top_level_dot_files(emu, api, tmp_path):
    id = api.create(**ready_algorithm(api))
    assert emu.code(id) == {path: CODE[path] for path in ("train.py", "lib/.keep", "run.sh")}
    emu.copy_code(id, tmp_path)
    assert [os.access(tmp_path / name, os.X_OK) for name in ("run.sh", "train.py")] == [True, False]


def test_an_algorithm_goes_from_new_to_ready_and_then_takes_no_upload(emu, api):
    id, version = new_algorithm(api)
    job = api.body(algorithmId=id, algorithmVersion="V1")

    def status():
        return api.payload("GET", version)["algorithm"]["fileStatus"]

    assert status() == 1
    assert api.refusal("PUT", f"{version}/uploadconfirm", json=FILE) == (12007, 6)
    upload(api, version, b"not a zip")
    assert status() == 4
    emu.unpacking_for = math.inf
    upload(api, version, zip_of(CODE))
    assert (status(), api.refusal("POST", api.JOBS, json=job)) == (2, (15009, 2))
    emu.unpacking_for = 0
    assert status() == 3
    again = {**FILE, "domain": emu.url}
    assert api.refusal("POST", f"{version}/upload", json=again) == (12008, 7)
    assert api.refusal("PUT", f"{version}/uploadconfirm", json=FILE) == (12007, 6)
    assert api.payload("POST", f"{ALGORITHMS}/{id}", json={"oriVersion": "V1"})["version"] == "V2"
    assert api.refusal("POST", f"{version[:-1]}2/upload", json=again) == (12011, 1)


def test_a_lost_create_keeps_the_name_until_the_algorithm_is_deleted(emu, api):
    emu.faults.inject(DropReply(), on="create_algorithm")
    with pytest.raises(requests.ConnectionError):
        new_algorithm(api, "mine")
    body = {"algorithmName": "MINE", "modelName": "m"}
    assert api.refusal("POST", ALGORITHMS, json=body) == (12004, 7)
    [row] = api.payload("GET", ALGORITHMS, params={**PAGE, "searchKey": "mine"})["algorithms"]
    api.payload("DELETE", f"{ALGORITHMS}/{row['algorithmId']}")
    assert api.refusal("DELETE", f"{ALGORITHMS}/{row['algorithmId']}") == (10054, 6)
    new_algorithm(api, "mine")


def test_a_signed_url_works_only_unchanged_in_time_and_without_the_token(emu, api):
    _, version = new_algorithm(api)
    url = upload_url(api, version)
    assert api.session.put(url, data=b"x", timeout=30).status_code == 400
    assert bare("PUT", url.replace("code.zip", "other.zip"), data=b"x").status_code == 403
    assert bare("GET", url).status_code == 403
    emu.faults.inject(HttpError(502), on="signed_put")
    assert [bare("PUT", url, data=b"x").status_code for _ in range(2)] == [502, 200]
    emu.store.lifetime = -1
    assert bare("PUT", upload_url(api, version), data=b"x").status_code == 403
    assert api.refusal("POST", f"{version}/upload", json=FILE) == (10003, 1)


def test_a_dataset_is_uploaded_listed_and_mounted(emu, api):
    id = api.payload("POST", DATASETS, json={"name": "d"})["id"]
    assert api.refusal("POST", DATASETS, json={"name": "d"}) == (19004, 7)
    assert api.refusal("POST", DATASETS, json={"name": "d" * 31}) == (10003, 1)
    version, fields = f"{DATASETS}/{id}/version/V1", {"dataSetId": id, "dataSetVersion": "V1"}
    assert api.refusal("PUT", f"{version}/uploadconfirm", json=FILE) == (19001, 6)
    assert api.refusal("POST", api.JOBS, json=api.body(**fields)) == (15008, 2)
    upload(api, version, zip_of(CODE))
    assert api.refusal("POST", f"{version}/upload", json={**FILE, "domain": emu.url}) == (19005, 2)
    api.payload("POST", f"{DATASETS}/{id}/version", json={})
    versions = api.payload("GET", f"{DATASETS}/{id}/version", params=PAGE)["versions"]
    assert [(each["version"], each["status"]) for each in versions] == [("V2", 1), ("V1", 3)]
    files = api.payload("GET", f"{version}/file", params={"path": "lib/"})["files"]
    assert [each["name"] for each in files] == [".keep"]
    assert emu.dataset(api.create(**fields)) == CODE


def test_output_becomes_a_model_whose_zip_may_be_unfinished_when_it_is_ready(emu, api):
    emu.copying_for = emu.zipping_for = math.inf
    filed = run(api, "j", {"a.pt": b"12", "logs/b": b"3"}, ready_algorithm(api))
    query = {**PAGE, "searchKey": "a-model"}
    [model] = api.payload("GET", "/v1/modelmanage/mymodel", params=query)["models"]
    assert (model["algorithmName"], f"{model['modelId']}:{model['latestVersion']}") == ("a", filed)
    versions = api.payload("GET", f"/v1/modelmanage/model/{model['modelId']}", params=PAGE)
    assert versions["modelVersions"][0]["versionDetail"]["fileStatus"] == 1
    assert api.refusal("GET", f"{version_path(filed)}/file") == (18004, 6)
    emu.copying_for = 0
    rows = api.payload("GET", f"{version_path(filed)}/file")["modelInfoList"]
    assert [(row["name"], row["size"]) for row in rows] == [("a.pt", 2), ("logs/", 0)]
    assert not zipfile.is_zipfile(download(api, filed))
    emu.zipping_for = 0
    with zipfile.ZipFile(download(api, filed)) as archive:
        assert (archive.namelist(), archive.read("a.pt")) == (
            ["/", "logs/", "a.pt", "logs/b"],
            b"12",
        )
    api.payload("DELETE", f"/v1/modelmanage/mymodel/{model['modelId']}")
    assert api.refusal("GET", f"{version_path(filed)}/file") == (10054, 6)


def test_jobs_that_share_an_algorithm_collide(emu, api):
    algorithm = ready_algorithm(api)
    emu.copying_for = emu.version_gap = math.inf
    filed = run(api, "first", {"a": b"1"}, algorithm)
    assert run(api, "while-copying", {"b": b"2"}, algorithm) == filed
    emu.copying_for = 0
    rows = api.payload("GET", f"{version_path(filed)}/file")["modelInfoList"]
    assert [row["name"] for row in rows] == ["a", "b"]
    assert run(api, "too-soon", {"c": b"3"}, algorithm) is None


def test_no_model_is_made_early_for_nothing_or_without_its_algorithm(emu, api):
    algorithm = ready_algorithm(api)
    assert run(api, "empty", {}, algorithm) is None
    emu.writes, emu.filing_delay = {"a": b"1"}, math.inf
    id = api.create("late", **algorithm)
    emu.finish(id)
    assert emu.filed_as(id) is None
    emu.filing_delay = 0
    assert emu.filed_as(id)
    other = ready_algorithm(api, "b")
    id = api.create("orphan", **other)
    api.payload("DELETE", f"{ALGORITHMS}/{other['algorithmId']}")
    emu.finish(id)
    assert emu.filed_as(id) is None
