"""Warnings: a job is valid and is accepted, but is probably not what its author meant."""

from dataclasses import dataclass
from enum import StrEnum

from pcm.domain.json_types import JsonRecord


class WarningCode(StrEnum):
    """The stable code of a `JobWarning`. docs/job-document.md gives the meaning of each."""

    PARAMS_MISPLACED = "params_misplaced"
    FAILURE_IGNORED = "failure_ignored"
    LEFT_IN_BACKGROUND = "left_in_background"
    NEEDS_BASH = "needs_bash"
    SHELL_UNUSED = "shell_unused"
    CARRIAGE_RETURN = "carriage_return"
    NOT_EXPANDED = "not_expanded"
    UNKNOWN_PLATFORM = "unknown_platform"
    SHARED_OUTPUT = "shared_output"
    RUNTIME_CUT = "runtime_cut"
    CHECKPOINT_NOT_KEPT = "checkpoint_not_kept"
    OUTPUTS_NOT_COLLECTED = "outputs_not_collected"
    SCRIPT_NOT_SENT = "script_not_sent"
    SCRIPT_MISSING = "script_missing"
    FILES_LEFT_OUT = "files_left_out"


@dataclass(frozen=True)
class JobWarning(JsonRecord):
    """A code for programs, and a message that names the field and the remedy."""

    code: WarningCode
    message: str
