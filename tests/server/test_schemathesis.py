"""Schemathesis makes requests from the OpenAPI document, and checks the replies against it.

To explore further, set SCHEMATHESIS_OPTIONS to something like `--seed 7 --max-examples 50`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import schemathesis

from tests.support.populated import CALLER, populate
from tests.support.rig import JOB

OPTIONS = [
    "--checks=all",
    # A request that fits the schema can still be refused for its meaning, such as an unknown card.
    "--exclude-checks=positive_data_acceptance",
    # This one takes no input, and suspends the whole installation.
    "--exclude-operation-id=mark_restored",
    "--phases=examples,fuzzing",
    "--seed=1",
    "--max-examples=5",
    "--generation-database=none",
    "--suppress-health-check=all",
    "--request-timeout=60",
    "--no-shrink",
    "--warnings=off",
    "--no-color",
]


def prepare(document, known):
    """Offer real ids as examples, mark where each timeout goes, and drop the endless streams."""
    for path, operations in document["paths"].items():
        for operation in operations.values():
            successes = operation["responses"].get("200", {}).get("content", {})
            successes.pop("text/event-stream", None)
            # An operator who acts for a user has only that user's rights, and would reach little.
            left_out = ("follow", "Last-Event-ID", "PCM-On-Behalf-Of")
            operation["parameters"] = [
                x for x in operation["parameters"] if x["name"] not in left_out
            ]
            for parameter in operation["parameters"]:
                if parameter["in"] == "path":
                    parameter["schema"]["examples"] = known.get(path.split("/")[2], [])
                elif parameter["name"] == "timeout":
                    operation["x-timeout-in"] = "query"
            content = operation.get("requestBody", {}).get("content", {})
            name = content.get("application/json", {}).get("schema", {}).get("$ref", "")
            body = document["components"]["schemas"].get(name.rpartition("/")[2], {})
            if name.endswith("Request") and "timeout" in body["properties"]:
                operation["x-timeout-in"] = "body"
            elif name.endswith("JobDocument"):
                content["application/json"]["example"] = JOB | {"user": CALLER}
    return document


def test_the_document_is_valid_openapi(api):
    document = api.session().get("/openapi.json").json()

    schemathesis.openapi.from_dict(document).validate()

    assert document["openapi"] == "3.1.0"


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("database_url", "role"),
    [("postgresql", "operator"), ("sqlite", "user")],
    indirect=["database_url"],
)
def test_schemathesis_finds_nothing(sql_rig, east, serve, role, tmp_path):
    api = serve(sql_rig, rate_limit="100000/s")
    token = api.token(CALLER, role)
    document = prepare(api.session().get("/openapi.json").json(), populate(sql_rig, east))
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", f"--url={api.url}"]
    command += [f"--header=Authorization: Bearer {token}", *OPTIONS]
    variables = {
        "SCHEMATHESIS_HOOKS": str(Path(__file__).parents[1] / "support/schemathesis_hooks.py"),
        "CALLER_NAME_AND_TOKEN_ID": f"{CALLER} {sql_rig.client.tokens(CALLER)[0].id}",
        "NO_PROXY": "127.0.0.1",
        "PYTHONHASHSEED": "0",
    }

    run = subprocess.run(
        command + os.environ.get("SCHEMATHESIS_OPTIONS", "").split(),
        cwd=tmp_path,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )

    print(run.stdout, run.stderr)
    assert run.returncode == 0
    # A caller who had lost their rights would have been refused throughout, and found nothing.
    me = api.session().get("/v1/whoami", headers={"Authorization": f"Bearer {token}"})
    assert me.json()["role"] == role
    assert len(sql_rig.client.list(user=CALLER)) > 5
