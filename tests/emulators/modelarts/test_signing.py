from dataclasses import replace
from email.message import Message

import pytest

from pcm.emulators.messages import Request
from pcm.emulators.modelarts.signing import verify

NEW_YEAR = 1767225600


def signed(method, path, query, body, signature):
    headers = Message()
    headers["Host"] = "modelarts.example.test"
    headers["Content-Type"] = "application/json"
    headers["X-Project-Id"] = "p1"
    headers["X-Sdk-Date"] = "20260101T000000Z"
    headers["Authorization"] = (
        "SDK-HMAC-SHA256 Access=EXAMPLEAK, "
        f"SignedHeaders=content-type;host;x-project-id;x-sdk-date, Signature={signature}"
    )
    return Request(method, path, query, headers, body)


# Both signatures come from the signer of Huawei's SDK.
SEARCH = signed(
    "POST",
    "/v2/p1/training-job-searches",
    "",
    b'{"offset":0,"limit":1}',
    "c0c6f69a1b18f2fa808a4369c0b8b7b9efa2987b7707c2bd99e4a4d9dca8643d",
)
NAMES = signed(
    "GET",
    "/v2/p1/training-job-names",
    "job_name=pcm-1&workspace_id=0",
    b"",
    "2d887c8fe420c7ea15b22fe935dd54e9dd954a0f55b932ec681075fa7060d3ec",
)


@pytest.mark.parametrize(
    "sent", [SEARCH, NAMES, replace(NAMES, query_string="workspace_id=0&job_name=pcm%2D1")]
)
def test_the_signatures_of_the_sdk_are_accepted(sent):
    assert verify(sent, "EXAMPLEAK", "EXAMPLESK", NEW_YEAR + 300)


@pytest.mark.parametrize(
    "change",
    [
        {"method": "PUT"},
        {"path": "/v2/p2/training-job-searches"},
        {"query_string": "a=1"},
        {"body": b'{"offset": 0, "limit": 1}'},
        {"headers": Message()},
    ],
)
def test_a_request_that_changed_after_signing_is_refused(change):
    assert not verify(replace(SEARCH, **change), "EXAMPLEAK", "EXAMPLESK", NEW_YEAR)


def test_another_key_or_a_distant_date_is_refused():
    assert not verify(SEARCH, "OTHER", "EXAMPLESK", NEW_YEAR)
    assert not verify(SEARCH, "EXAMPLEAK", "OTHER", NEW_YEAR)
    assert not verify(SEARCH, "EXAMPLEAK", "EXAMPLESK", NEW_YEAR - 301)
