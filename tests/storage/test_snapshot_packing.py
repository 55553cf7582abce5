"""Listing and packing a folder, and reading the archive back."""

import codecs
import io
import os
import pty
import random
import shutil
import subprocess
import sys

import pytest

from pcm import InvalidInput, Refused, TooLarge
from pcm.client.workdir import packing, progress
from pcm.client.workdir.listing import list_folder
from pcm.client.workdir.tar_headers import Header
from pcm.domain.transfers.files import CHUNK_BYTES
from pcm.domain.transfers.snapshots import SnapshotLimits
from pcm.storage import snapshot_archives
from tests.support.shell import read_until_closed
from tests.support.workdirs import contents_of, make_folder

LIMITS = SnapshotLimits(max_bytes=8 * 2**20, max_files=1000)


@pytest.fixture
def root(tmp_path):
    return make_folder(tmp_path / "project", {})


def paths_in(root):
    return sorted(entry.path for entry in list_folder(root, LIMITS).entries)


def digest_of(root):
    return packing.fingerprint(list_folder(root, LIMITS), LIMITS, lambda _: None).digest


def packed(listing, advance=lambda _: None):
    """Return the archive, after checking that a server would find the same snapshot in it."""
    archive = io.BytesIO()
    snapshot = packing.pack(listing, LIMITS, archive, advance)
    assert snapshot_archives.verify(io.BytesIO(archive.getvalue()), LIMITS) == snapshot
    return archive.getvalue()


def unpacked(archive):
    return contents_of(snapshot_archives.read(io.BytesIO(archive)))


def test_tar_unpacks_what_was_packed_and_packs_it_to_the_same_digest(root, tmp_path):
    files = {
        "run.sh": b"#!/bin/sh\n",
        "模型/empty": b"",
        "deep/" * 30 + "-a b": random.randbytes(2 * CHUNK_BYTES + 1),
        "results/none": None,
    }
    (make_folder(root, files) / "run.sh").chmod(0o700)
    archive, copy = packed(list_folder(root, LIMITS)), make_folder(tmp_path / "copy", {})

    subprocess.run(["tar", "-xz"], input=archive, cwd=copy, check=True)
    again = subprocess.check_output(["tar", "-cz", "."], cwd=copy)

    assert unpacked(archive) == unpacked(again) == files
    assert (copy / "run.sh").stat().st_mode & 0o100
    assert snapshot_archives.verify(io.BytesIO(again), LIMITS).digest == digest_of(root)


@pytest.mark.parametrize("size", [0, 511, 8**11 - 1, 8**11])
@pytest.mark.parametrize("path", ["a", "z" * 100, "z" * 101, "é"])
def test_a_header_is_the_one_that_tarfile_would_write(path, size):
    for header in (Header(path, size), Header(path, size, executable=True)):
        assert header.to_bytes() == header.from_tarfile()


def test_the_digest_covers_paths_run_bits_and_contents_and_nothing_else(root):
    file = make_folder(root, {"a": "1"}) / "a"
    digests = [digest_of(root)]
    os.utime(file, (1, 1))
    file.chmod(0o600)
    make_folder(root, {".git/HEAD": ""})
    assert digest_of(root) == digests[0]

    for change in (
        lambda: file.chmod(0o700),
        lambda: file.write_text("2"),
        lambda: file.rename(root / "b"),
        lambda: (root / "a").mkdir(),
    ):
        change()
        digests.append(digest_of(root))
    assert len(set(digests)) == len(digests)


def test_a_link_inside_is_copied_and_other_oddities_are_left_out(root, tmp_path):
    make_folder(root, {"src/a.py": "a", ".git/config": "", "back\\slash": "", "line\nbreak/x": ""})
    make_folder(tmp_path, {"project-secret": ""})
    os.mkfifo(root / "pipe")
    (root / os.fsdecode(b"latin\xe9")).touch()
    links = {"file": "src/a.py", "folder": root / "src", "src/up": "..", "itself": "itself"}
    links |= {"out": "../project-secret", "broken": "nothing", "git": ".git/config"}
    for name, target in links.items():
        (root / name).symlink_to(target)

    listing = list_folder(root, LIMITS)

    assert unpacked(packed(listing)) == {"src/a.py": b"a", "file": b"a", "folder/a.py": b"a"}
    assert {each.path: each.why for each in listing.skipped} == {
        "back\\slash": "has a backslash or a control character in its name",
        "line\nbreak": "has a backslash or a control character in its name",
        "latin\udce9": "has a name that is not UTF-8",
        "pipe": "is not a regular file",
        "src/up": "is a link to a folder that contains it",
        "folder/up": "is a link to a folder that contains it",
        "itself": "is a broken link",
        "broken": "is a broken link",
        "out": "is a link to outside the folder",
        "git": "is a link to files of Git or of PCM",
    }


def test_two_folders_that_link_to_each_other_are_each_copied_once(root):
    make_folder(root, {"a/1": "", "b/2": ""})
    (root / "a/b").symlink_to("../b")
    (root / "b/a").symlink_to("../a")

    assert paths_in(root) == ["a/1", "a/b/2", "b/2", "b/a/1"]


def test_links_that_multiply_a_folder_are_refused_without_following_them_all(root, monkeypatch):
    monkeypatch.setattr("pcm.client.workdir.listing._EXTRA_ENTRIES", 100)
    make_folder(root, {str(level): None for level in range(41)})
    for level in range(40):
        for name in "ab":
            (root / str(level) / name).symlink_to(f"../{level + 1}")

    with pytest.raises(TooLarge, match=r"has too many files to count.* '0/' "):
        list_folder(root, LIMITS)


def test_a_folder_past_a_limit_is_refused_with_its_largest_parts(root):
    make_folder(root, {"data/a": bytes(3072), "data/b": bytes(1024), "model.pt": bytes(2048)})
    make_folder(root, {f"logs/{number}": "" for number in range(5)})

    assert len(list_folder(root, SnapshotLimits(6144, 8)).entries) == 8
    with pytest.raises(TooLarge, match=r"'data/' \(4.0Ki\), 'model.pt' \(2.0Ki\)"):
        list_folder(root, SnapshotLimits(6143, 8))
    with pytest.raises(TooLarge, match=r"has 8 files.*'logs/' \(5 files\), 'data/' \(2 files\);"):
        list_folder(root, SnapshotLimits(6144, 7))


@pytest.mark.parametrize(("name", "cause"), [("none", "No such file"), ("a", "Not a directory")])
def test_workdir_must_be_a_folder(root, name, cause):
    with pytest.raises(InvalidInput, match=f"workdir: cannot read .*{name}': {cause}"):
        list_folder(make_folder(root, {"a": ""}) / name, LIMITS)


def test_files_that_change_after_the_listing_are_packed_as_they_are_then(root):
    listing = list_folder(make_folder(root, {"a": "1", "gone": "", "log": "x"}), LIMITS)
    (root / "a").write_text("longer")
    (root / "gone").unlink()

    def keep_logging(_):
        with (root / "log").open("a") as log:
            log.write("x")

    assert unpacked(packed(listing, keep_logging)) == {"a": b"longer", "log": b"xx"}


def test_a_file_that_shrinks_while_it_is_read_is_refused(root):
    listing = list_folder(make_folder(root, {"a": bytes(2 * CHUNK_BYTES)}), LIMITS)

    with pytest.raises(Refused, match="'a' changed while it was being read"):
        packed(listing, lambda _: os.truncate(root / "a", 1))


def test_a_file_that_has_outgrown_the_limit_is_refused(root):
    listing = list_folder(make_folder(root, {"a": ""}), LIMITS)
    os.truncate(root / "a", LIMITS.max_bytes + 1)

    with pytest.raises(TooLarge, match="at most 8Mi"):
        packed(listing)


def test_each_folder_has_its_pcmignore_or_else_its_gitignore(root):
    rules = {".pcmignore": "*.log\n.*ignore", ".gitignore": "*.py", "a/.gitignore": "/x\n!1.log"}
    make_folder(
        root, rules | dict.fromkeys(["m.py", "1.log", "x", "a/x", "a/1.log", "b/1.log"], "")
    )
    make_folder(root, {"cache/.gitignore": "*", "cache/blob": ""})

    assert paths_in(root) == ["a/1.log", "b", "m.py", "x"]


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + ".env\r\n数据/ \r\n.gitignore".encode(),
        ".env\r\n数据/\r\n.gitignore\r\n".encode("utf-16"),
        ".env\r数据/\r.gitignore\r".encode(),
        "# 注释\n".encode("gbk") + ".env\n数据/\n.gitignore\n[z-a]\n!\n\\".encode(),
    ],
)
def test_an_ignore_file_is_read_however_it_was_saved(root, saved):
    make_folder(root, {".gitignore": saved, ".env": "", "数据/a": "", "kept": ""})

    assert paths_in(root) == ["kept"]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_ignore_files_leave_out_what_git_leaves_out(root):
    rng, folders = random.Random(0), ["", "a/", "b/", "a/a/", "a/b/", "b/a/b/"]
    names = ["x.py", "y.bin", "c", "#d", "e ", "!f"]
    parts = ["a", "b", "c", "*", "**", "*.py", "?.bin", "[ab]", "[!a]", "\\#d", "e\\ ", "\\!f"]

    def rule():
        path = "/".join(rng.choices(parts, k=rng.choice([1, 1, 2, 3])))
        return rng.choice(["", "", "!", "/", "!/"]) + path + rng.choice(["", "", "/", "  "])

    for case in range(150):
        files = {f"{case}/{folder}{name}": "" for folder in folders for name in names}
        for folder in ("", "a/"):
            files[f"{case}/{folder}.gitignore"] = "\n".join(rule() for _ in range(4))
        make_folder(root, files)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    listed = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
    expected = subprocess.check_output(listed, cwd=root, text=True).split("\0")[:-1]

    entries = list_folder(root, SnapshotLimits(2**20, 10_000)).entries
    assert {entry.path for entry in entries if entry.location} == set(expected)


def test_progress_is_drawn_on_a_terminal_and_nowhere_else(monkeypatch, capsys):
    def work():
        with progress.progress("Packing", 2048) as advance:
            advance(1024)
            advance(1024)

    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    work()
    assert capsys.readouterr() == ("", "")

    screen, terminal = pty.openpty()
    with os.fdopen(terminal, "w") as stderr, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stderr)
        work()
    shown = read_until_closed(screen)
    os.close(screen)
    assert b"Packing" in shown
