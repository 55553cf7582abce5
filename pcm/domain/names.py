"""Job ids, and the names that tie a remote job to exactly one attempt."""

import re
from typing import Literal, NamedTuple

from pcm.domain.errors import NotFound
from pcm.domain.parsing.field_errors import quoted

ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz"
INSTALLATION_ID_LENGTH = 5
JOB_ID_LENGTH = 12
_SUFFIX_DIGITS = 5
MAX_REPLICAS = 200
MAX_ATTEMPTS: int = len(ALPHABET) ** _SUFFIX_DIGITS // MAX_REPLICAS
SWEEP_PREFIX = "sweep-"
PIPELINE_PREFIX = "pipeline-"
_ID = re.compile(rf"(?:{SWEEP_PREFIX}|{PIPELINE_PREFIX})?[0-9a-z]{{{JOB_ID_LENGTH}}}")
_REMOTE_NAME = re.compile(
    rf"pcm[0-9a-z]{{{INSTALLATION_ID_LENGTH}}}([0-9a-z]{{{JOB_ID_LENGTH}}})"
    rf"([0-9a-z]{{{_SUFFIX_DIGITS}}})"
)


Noun = Literal["job", "sweep", "pipeline"]


class NameParts(NamedTuple):
    """The job id, replica number and attempt number that a remote name encodes."""

    job: str
    replica: int
    attempt: int


def job_id(entropy: int) -> str:
    """Return a job id made from at least 64 random bits.

    It starts with a letter, so that no program mistakes it for a number.
    """
    rest, first = divmod(entropy, 26)
    return ALPHABET[10 + first] + _base36(rest, JOB_ID_LENGTH - 1)


def sweep_id(entropy: int) -> str:
    return SWEEP_PREFIX + _base36(entropy, JOB_ID_LENGTH)


def pipeline_id(entropy: int) -> str:
    return PIPELINE_PREFIX + _base36(entropy, JOB_ID_LENGTH)


def noun_of(identifier: str) -> Noun:
    """Return what an id, or the start of one, would name."""
    if identifier.startswith(SWEEP_PREFIX):
        return "sweep"
    return "pipeline" if identifier.startswith(PIPELINE_PREFIX) else "job"


def is_group(identifier: str) -> bool:
    """Return whether an id stands for several jobs: those of a sweep or of a pipeline."""
    return identifier.startswith((SWEEP_PREFIX, PIPELINE_PREFIX))


def looks_like_id(text: str) -> bool:
    """Return whether the text has the form of the full id of a job, a sweep or a pipeline."""
    return bool(_ID.fullmatch(text))


def not_a_group(job_id: str) -> str:
    """Return the id unchanged, unless it is a sweep's or a pipeline's."""
    if is_group(job_id):
        what = f"the id of a {noun_of(job_id)}"
        raise NotFound(f"{quoted(job_id)} is {what}, but this needs the id of one job")
    return job_id


def installation_id(entropy: int) -> str:
    return _base36(entropy, INSTALLATION_ID_LENGTH)


def remote_prefix(installation: str) -> str:
    """Return the prefix that all of this installation's remote names start with."""
    return f"pcm{installation}"


def remote_name(installation: str, job: str, replica: int, attempt: int) -> str:
    """Return the name of an attempt's remote job.

    It is 25 lower-case letters and digits, which every platform accepts. Every part has a fixed
    width, so no name is a substring of another. That matters because platforms search by substring.
    """
    if replica >= MAX_REPLICAS or attempt >= MAX_ATTEMPTS:
        raise ValueError(f"replica {replica}, attempt {attempt} does not fit in a remote name")
    suffix = _base36(replica * MAX_ATTEMPTS + attempt, _SUFFIX_DIGITS)
    return remote_prefix(installation) + job + suffix


def run_name(installation: str, job: str, replica: int, run: int) -> str:
    """Return the name for the files of one run of a replica.

    It has the form of a remote name and one more letter, so no such name is a substring of another.
    """
    return remote_name(installation, job, replica, run) + "f"


def parse(name: str) -> NameParts | None:
    """Return the parts of a name that `remote_name` made, or None for any other name."""
    match = _REMOTE_NAME.fullmatch(name)
    return match and NameParts(match[1], *divmod(int(match[2], len(ALPHABET)), MAX_ATTEMPTS))


def _base36(number: int, width: int) -> str:
    """Return the lowest `width` digits of the number in base 36."""
    base = len(ALPHABET)
    return "".join(ALPHABET[number // base**place % base] for place in reversed(range(width)))
