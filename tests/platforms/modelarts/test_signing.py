from datetime import UTC, datetime

import pytest

from pcm.platforms.messages import Prepared
from pcm.platforms.modelarts.signing import sign

SITE = "https://modelarts.example.test"
HEADERS = {
    "Host": "modelarts.example.test",
    "Content-Type": "application/json",
    "X-Project-Id": "p1",
    "User-Agent": "pcm",
}
SEARCH = "c0c6f69a1b18f2fa808a4369c0b8b7b9efa2987b7707c2bd99e4a4d9dca8643d"
NAMES = "2d887c8fe420c7ea15b22fe935dd54e9dd954a0f55b932ec681075fa7060d3ec"


@pytest.mark.parametrize(
    ("method", "target", "body", "signature"),
    [
        ("POST", "/v2/p1/training-job-searches", b'{"offset":0,"limit":1}', SEARCH),
        ("GET", "/v2/p1/training-job-names?job_name=pcm-1&workspace_id=0", b"", NAMES),
        ("GET", "/v2/p1/training-job-names/?workspace_id=0&job_name=pcm%2D1", b"", NAMES),
    ],
)
def test_signatures_match_those_of_huaweis_sdk(method, target, body, signature):
    request = Prepared(method, SITE + target, HEADERS, body)
    assert sign(request, "EXAMPLEAK", "EXAMPLESK", datetime(2026, 1, 1, tzinfo=UTC)) == {
        "X-Sdk-Date": "20260101T000000Z",
        "Authorization": "SDK-HMAC-SHA256 Access=EXAMPLEAK, "
        f"SignedHeaders=content-type;host;x-project-id;x-sdk-date, Signature={signature}",
    }
