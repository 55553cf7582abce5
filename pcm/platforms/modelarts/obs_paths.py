"""Converts a job's references to OBS into the forms that ModelArts and its containers use."""

import posixpath

from pcm.domain.jobs.work import Work

PATTERN = r"(s3:/|obs:/)?/[a-z0-9][a-z0-9.-]*(/(?!\.\.?(/|$))[^/]+)*/?"


def obs_path(reference: str) -> str:
    """Return the reference as `/bucket/key`."""
    bucket, _, key = reference.removeprefix("s3:/").removeprefix("obs:/")[1:].partition("/")
    return f"/{bucket}/{key}"


def obs_folder(reference: str) -> str:
    return obs_path(reference).rstrip("/") + "/"


def boot_file(work: Work) -> str | None:
    """Return the script's OBS path, or None if the script is not inside the code."""
    script = posixpath.normpath(work.script or ".")
    if not work.code or script.split("/")[0] in ("", ".", ".."):
        return None
    return obs_folder(work.code) + script


def downloaded_to(code: str, root: str) -> str:
    """Return the folder under `root` that ModelArts downloads the code to."""
    return posixpath.join(root, posixpath.basename(code.rstrip("/")))
