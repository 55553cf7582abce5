"""Finds the warnings that only the sender's machine can give, because they are about its files."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from pcm.client.workdir.listing import Listing
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.warnings import JobWarning, WarningCode
from pcm.domain.parsing.field_errors import quoted

_MAX_NAMED = 3


def about_files(listing: Listing) -> Iterator[JobWarning]:
    if skipped := listing.skipped:
        named = [f"{quoted(each.path)} {each.why}" for each in skipped[:_MAX_NAMED]]
        more = [f"and {len(skipped) - _MAX_NAMED:,} more"] if len(skipped) > _MAX_NAMED else []
        yield JobWarning(
            WarningCode.FILES_LEFT_OUT,
            f"workdir has entries that are not sent: {', '.join(named + more)};"
            " put regular files in their place, or name them in .pcmignore",
        )


def about_scripts(document: JobSpec, root: Path, paths: set[str]) -> Iterator[JobWarning]:
    """Warn of a script that is not among the `paths` of the snapshot of `root`."""
    for script in relative_scripts(document):
        if posixpath.normpath(script) in paths:
            continue
        if os.path.lexists(root / script):
            advice = "is left out of the snapshot; check .pcmignore and .gitignore"
        elif document.setup:
            # Setup may fetch the script, or change to the folder that has it.
            continue
        else:
            advice = "is not in workdir; give its path from that folder"
        yield JobWarning(WarningCode.SCRIPT_MISSING, f"script {quoted(script)} {advice}")


def has_local_script(document: JobSpec) -> bool:
    """Return whether one of the job's scripts is a file in the folder that it is sent from."""
    folder = document.folder
    return bool(folder) and any(
        os.path.isfile(f"{folder}/{script}")  # noqa: PTH113
        for script in relative_scripts(document)
    )


def relative_scripts(document: JobSpec) -> list[str]:
    given = document.script
    scripts = given.values() if isinstance(given, dict) else [given]
    return [each for each in dict.fromkeys(scripts) if each and not each.startswith("/")]
