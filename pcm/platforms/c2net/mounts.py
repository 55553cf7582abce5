"""Lays out a job's code, inputs and output where the `c2net` package in its container expects them.

The package writes a marker file in the folders for code, datasets and models, so none of them may
be a read-only mount. Some centres mount an input at its `containerPath`, and others have the
package copy it to the folder's entry of its `name`, so those two must agree.
"""

from collections.abc import Sequence
from posixpath import basename

from pcm.platforms.site_store.layout import ARCHIVE

Mount = dict[str, object]

_ZIP = ".zip"


def code(reference: str, folder: str, endpoint: str) -> Mount:
    packed = is_archive(reference)
    return {
        **_location(reference, endpoint),
        "containerPath": f"{folder}/{ARCHIVE}" if packed else folder,
        "isNeedUnzip": packed,
        "readOnly": False,
    }


def inputs(references: Sequence[str], folder: str, endpoint: str) -> list[Mount]:
    """Return the mounts of the datasets or models. One keeps its name, and several are numbered."""
    return [
        named_input(each, folder, _name(each) if len(references) == 1 else str(index), endpoint)
        for index, each in enumerate(references)
    ]


def path_of_inputs(references: Sequence[str], folder: str) -> str | None:
    """Return where the one input is once it is unpacked, or the folder that holds several."""
    if len(references) == 1:
        return f"{folder}/{_name(references[0])}"
    return folder if references else None


def output(reference: str | None, folder: str, endpoint: str) -> Mount:
    location = _location(reference, endpoint) if reference else {}
    return {**location, "containerPath": folder, "getBackEndpoint": endpoint}


def named_input(reference: str, folder: str, name: str, endpoint: str) -> Mount:
    # The package unpacks NAME.zip into the folder NAME beside it.
    packed = is_archive(reference)
    entry = name + _ZIP if packed else name
    return {
        **_location(reference, endpoint),
        "name": entry,
        "containerPath": f"{folder}/{entry}",
        "isNeedUnzip": packed,
        "readOnly": True,
    }


def _name(reference: str) -> str:
    """Return the last part of the key without `.zip`, or `0` if that cannot name a folder."""
    name = basename(reference.rstrip("/"))
    if is_archive(reference):
        name = name[: -len(_ZIP)]
    return name if name.strip(".") else "0"


def is_archive(reference: str) -> bool:
    return reference.lower().endswith(_ZIP)


def _location(reference: str, endpoint: str) -> Mount:
    bucket, _, key = reference.removeprefix("s3://").partition("/")
    name = basename(key.rstrip("/")) or bucket
    return {"name": name, "bucket": bucket, "endPoint": endpoint, "objectKey": key}
