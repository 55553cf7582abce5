import json

import pytest

from pcm import InvalidInput, JobSpec, Unplaceable
from pcm.domain.jobs.release import Release
from tests.support.releases import report, transfer

CLUSTERS = {"east": "1001", "west": "1002"}


def released(*transfers, **fields):
    saved = JobSpec(hold=True, script="train.py", **fields)
    return Release.read(report(*transfers)).apply("job7", saved, CLUSTERS)


@pytest.mark.parametrize("data_type", ["dataset", "image", "code", "model"])
def test_a_result_wins_over_what_the_job_stored_only_where_it_was_delivered(data_type):
    document = released(transfer(data_type, {"1001": "new"}), **{data_type: "stored"})

    assert getattr(document, data_type) == {"east": "new", "west": "stored"}
    assert not document.hold


def test_failed_results_empty_ones_and_those_of_other_clusters_are_skipped():
    document = released(
        transfer("dataset", {"1001": b"{broken"}, status=False),
        transfer("dataset", {"1002": b"", "9999": b"{broken"}),
        dataset="stored",
    )

    assert document.dataset == {"east": "stored", "west": "stored"}


def test_each_platform_keeps_its_output():
    document = released(
        transfer("code", {"1001": "a", "1002": "b"}), output={"east": "/e", "west": "/w"}
    )

    assert [document.work_on(name).output for name in CLUSTERS] == ["/e", "/w"]


def test_a_type_whose_transfer_failed_is_still_needed():
    document = released(
        transfer("model", {"1001": "m"}), transfer("model", {"1002": "m"}, status=False)
    )

    assert [document.missing_on(name) for name in CLUSTERS] == [None, "model"]


def test_a_release_is_refused_when_no_platform_is_complete():
    with pytest.raises(Unplaceable, match=r"job7 .*east has no image; west has no dataset"):
        released(transfer("dataset", {"1001": "d"}), image={"west": "i"})


def test_replicas_by_platform_must_all_be_complete():
    with pytest.raises(Unplaceable, match=r"job7 .*west has no dataset"):
        released(transfer("dataset", {"1001": "d"}), replicas={"east": 1, "west": 1})


@pytest.mark.parametrize(
    "text", [b"{broken", b"[1]", b"{}", b'{"id": ""}', b'{"id": {}}', b"[" * 5000], ids=len
)
def test_malformed_data_is_named_by_job_platform_and_type(text):
    with pytest.raises(InvalidInput, match="job job7, platform west, image: jsonData"):
        released(transfer("image", {"1002": text}), image="stored")


def test_keys_are_read_in_any_case_and_a_long_number_keeps_its_digits():
    cluster = {"ClusterId": 1001, "JSONData": '{"Id": 18308739035312345678901, "name": "x"}'}
    result = {"Status": True, "Clusters": [cluster], "msg": ""}
    data = {"taskID": 7, "ScheduledDatas": [{"DataType": "Dataset", "Results": [result]}]}

    document = Release.read(data).apply("job7", JobSpec(hold=True, script="a.py"), CLUSTERS)

    assert document.dataset == {"east": "18308739035312345678901"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"scheduledData": []}, "scheduledDatas: is required"),
        (report(transfer("datset", {})), "did you mean dataset"),
        ({"scheduledDatas": {}}, "expected a list"),
        (json.dumps(report()), "expected a mapping"),
        ({"scheduledDatas": [], "ScheduledDatas": []}, "is repeated"),
    ],
)
def test_a_malformed_report_is_refused(data, cause):
    with pytest.raises(InvalidInput, match=cause):
        Release.read(data)
