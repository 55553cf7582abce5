import io
import math
import os
import shutil
import subprocess
import zipfile

import pytest
import requests
import urllib3
from dulwich.client import HTTPUnauthorized, Urllib3HttpGitClient
from dulwich.errors import GitProtocolError
from dulwich.index import commit_tree
from dulwich.objects import Blob, Commit
from dulwich.repo import MemoryRepo

from pcm.emulators.faults import DropReply, ErrorReply

BRANCHES = "/repos/alice/demo/branches"
WRITTEN = {"model.pt": b"weights", "logs/a b.txt": b"text"}


def push(emu, branch, files, token=None):
    """Force a commit with these files onto a branch, and return the commit's id."""
    repo, commit = MemoryRepo(), Commit()
    blobs = {path.encode(): Blob.from_string(content) for path, content in files.items()}
    for blob in blobs.values():
        repo.object_store.add_object(blob)
    commit.tree = commit_tree(repo.object_store, [(p, b.id, 0o100644) for p, b in blobs.items()])
    commit.author = commit.committer = b"A <a@example.test>"
    commit.author_time = commit.commit_time = commit.author_timezone = commit.commit_timezone = 0
    commit.message = b"Code"
    repo.object_store.add_object(commit)
    with urllib3.PoolManager(retries=False) as pool:
        client = Urllib3HttpGitClient(
            emu.url, pool_manager=pool, username="alice", password=token or emu.secret
        )
        refs = {f"refs/heads/{branch}".encode(): commit.id}
        client.send_pack("/alice/demo.git", lambda old: refs, repo.generate_pack_data)
    return commit.id.decode()


def fetch(url, **headers):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url, headers=headers, timeout=30)


def ended(emu, api, files=WRITTEN):
    id = api.create()
    emu.write_output(id, files)
    emu.finish(id)
    return id


def listed(api, id, path="/ai_task/output", **query):
    output = api.data("GET", path, id=id, **query)["output"]
    return output.get("status"), [row["FileName"] for row in output["file_list"]]


def test_a_pushed_branch_is_checked_at_create_and_reaches_the_job(emu, api):
    assert api.attempt(branch_name="pcm/1") == 2020
    commit = push(emu, "pcm/1", {"main.py": b"print(1)", ".env": b"A=1"})
    assert api.attempt(branch_name="pcm/1") == 2014
    id = api.create(branch_name="pcm/1", boot_file="main.py")
    push(emu, "pcm/1", {"main.py": b"too late"})
    assert emu.code(id) == {"main.py": b"print(1)", ".env": b"A=1"}
    assert api.task(id)["commit_id"] == commit


def test_a_change_while_the_job_is_prepared_changes_what_runs(emu, api):
    emu.pending_for, emu.preparing_for, emu.limit = None, math.inf, 2
    push(emu, "a", {"train.py": b"old"})
    push(emu, "b", {"train.py": b"old"})
    changed, lost = (api.create(branch_name=name, display_job_name=name * 3) for name in "ab")
    push(emu, "a", {"train.py": b"new"})
    assert api.send("DELETE", f"{BRANCHES}/b").status_code == 204
    assert (emu.code(changed), api.task(changed)["commit_id"]) == ({}, "")
    emu.hand_over(changed)
    assert emu.code(changed) == {"train.py": b"new"}
    assert api.task(lost)["status"] == "CREATED_FAILED"


def test_a_push_needs_the_token_and_the_right_to_write(emu):
    with pytest.raises(HTTPUnauthorized):
        push(emu, "a", {"a": b""}, token="wrong")
    emu.read_only.add("alice/demo")
    with pytest.raises(GitProtocolError, match="403"):
        push(emu, "a", {"a": b""})
    assert list(emu.repos["alice/demo"]) == ["master"]


def test_a_push_whose_reply_is_lost_leaves_a_branch_that_can_be_deleted(emu, api):
    emu.faults.inject(DropReply(), on="git_push")
    with pytest.raises(GitProtocolError):
        push(emu, "pcm/1", {"a": b""})
    assert [row["name"] for row in api.send("GET", BRANCHES).json()] == ["master", "pcm/1"]
    names = ("pcm/1", "pcm/1", "master")
    assert [api.send("DELETE", f"{BRANCHES}/{n}").status_code for n in names] == [204, 404, 403]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_git_itself_can_clone_and_push(emu, api, tmp_path):
    def git(*arguments):
        who = ("-c", "user.name=A", "-c", "user.email=a@example.test")
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["git", *who, *arguments], cwd=work, env=env, check=True, timeout=60)

    work = tmp_path / "work"
    work.mkdir()
    git("clone", "-q", emu.url.replace("//", f"//alice:{emu.secret}@") + "/alice/demo.git", ".")
    large = os.urandom(2 * 2**20)  # Git sends a push of this size in chunks.
    (work / "run.sh").write_bytes(large)
    (work / "run.sh").chmod(0o755)
    git("add", ".")
    git("commit", "-qm", "Add a script")
    git("push", "-q", "origin", "HEAD:refs/heads/next")
    emu.copy_code(api.create(branch_name="next"), tmp_path / "code")
    assert (tmp_path / "code/run.sh").read_bytes() == large
    assert os.access(tmp_path / "code/run.sh", os.X_OK)


@pytest.mark.parametrize(
    ("move", "status", "rescheduled"),
    [("waiting", 3, 99), ("moving", 1, 99), ("unrecorded", 0, 0), ("cleared", 0, 99)],
)
def test_lists_are_empty_until_the_files_have_arrived(emu, api, move, status, rescheduled):
    id = ended(emu, api)
    emu.moves[id] = move
    assert api.code("POST", "/ai_task/output/reschedule", id=id) == rescheduled
    assert (listed(api, id), listed(api, id, "/ai_task/output/all")) == ((status, []), (None, []))


def test_a_failed_move_is_repeated_on_request(emu, api):
    id = ended(emu, api)
    emu.moves[id], emu.moving_for = "failed", math.inf
    assert listed(api, id) == (2, [])
    api.data("POST", "/ai_task/output/reschedule", id=id)
    assert listed(api, id) == (1, [])
    emu.moving_for = 0
    assert listed(api, id) == (0, ["logs", "model.pt"])
    assert listed(api, id, parent_dir="logs") == (0, ["a b.txt"])
    assert listed(api, id, "/ai_task/output/all") == (None, ["logs/a b.txt", "model.pt"])
    assert listed(api, id, "/ai_task/output/all", suffix=".pt|.bin") == (None, ["model.pt"])


def test_a_download_redirects_to_a_signed_url_that_refuses_the_token(emu, api):
    id = ended(emu, api)
    query = {"id": id, "parent_dir": "logs", "file_name": "a b.txt"}
    emu.faults.inject(ErrorReply(9009), on="download", job=id)
    assert api.code("GET", "/ai_task/output/download", **query) == 9009
    reply = api.send("GET", "/ai_task/output/download", **query)
    url = reply.headers["Location"]
    assert (reply.status_code, fetch(url).content) == (307, b"text")
    assert fetch(url, Authorization=f"token {emu.secret}").status_code == 400
    everything = api.send("GET", "/ai_task/output/download/all", id=id).content
    with zipfile.ZipFile(io.BytesIO(everything)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == WRITTEN
    api.data("POST", "/ai_task/del", id=id)
    assert fetch(url).status_code == 404


def test_a_job_that_never_reached_a_cluster_has_nothing_to_download(emu, api):
    emu.writes = WRITTEN
    id = api.create(branch_name="")
    assert listed(api, id) == (0, [])
    assert api.code("GET", "/ai_task/output/download", id=id, file_name="model.pt") == 404
