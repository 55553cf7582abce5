"""The manual's pages about the server, checked against it."""

import os
import re
import subprocess
from pathlib import Path

from pcm.server import replies
from tests.end_to_end import manual
from tests.support.servers import find_program

API_PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")


def section(title):
    return API_PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0]


def test_the_table_of_routes_has_every_path_and_no_other(api):
    cells = "".join(re.findall(r"^\|([^|]*)\|", section("Routes"), re.MULTILINE))
    listed = {f"/v1{path}" for path in re.findall(r"`(?:[A-Z]+ )?(/\S*?)`", cells)}

    assert listed == api.session().get("/openapi.json").json()["paths"].keys()


def test_the_table_of_errors_gives_each_its_status():
    rows = re.findall(r"^\| (\d+) \|(.*)\|", section("Errors"), re.MULTILINE)
    listed = {
        code: int(status) for status, cell in rows for code in re.findall(r"`([a-z_]+)`", cell)
    }
    # Only a client raises `download_failed`.
    errors = [x for x in manual.ERRORS if x.code not in ("error", "unexpected", "download_failed")]

    served = {each.code: replies.error_response(each("why")).status_code for each in errors}

    assert listed == served | {"method_not_allowed": 405}


def test_the_first_session_with_curl_works_as_it_is_written(build, serve):
    for program in ("curl", "jq"):
        find_program(program, program)
    rig = build(local={"type": "local", "open_to_users": True})
    api, (script,) = serve(rig), manual.examples("With curl")
    environment = os.environ | {
        "PCM_URL": api.url,
        "PCM_TOKEN": api.token("alice"),
        "NO_PROXY": "*",
    }

    done = rig.answer(
        subprocess.run,
        ["bash", "-eo", "pipefail", "-c", script],
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
        pace=0.05,
    )

    (job,) = rig.client.list()
    assert (done.returncode, done.stderr) == (0, "")
    for shown in (
        '"text":"hello\\n"',
        "event: end",
        '"succeeded"',
        f'"{job.id}"',
        '"subject":"alice"',
    ):
        assert shown in done.stdout
