"""Reviews a job that is about to be accepted, and gathers its warnings."""

import difflib
import re
from collections.abc import Iterator, Mapping

from pcm.domain.jobs.command_warnings import command_warnings, setup_warnings
from pcm.domain.jobs.document import BY_PLATFORM_FIELDS, REFERENCE_FIELDS, JobSpec
from pcm.domain.jobs.job_fields import on_platform
from pcm.domain.jobs.origin import Origin
from pcm.domain.jobs.warnings import JobWarning, WarningCode
from pcm.domain.parsing.field_errors import field_name
from pcm.domain.placement import fit
from pcm.domain.placement.candidates import Candidates
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.quantities import format_duration
from pcm.domain.reasons import Code
from pcm.domain.transfers.outputs import Folder

# A `$` in the middle of a word is more likely to be part of a password than a variable.
_VARIABLE = re.compile(r"\$\{[A-Za-z_]\w*[:}]|(?<![^\s:/=_-])\$(?:[A-Z_][A-Z0-9_]+\b|\()")
_MAX_FIELDS_NAMED = 5
# At this similarity `est` is close to `east`, and `west` is not.
_CLOSE = 0.8


def warnings_for(
    document: JobSpec,
    candidates: Candidates,
    platforms: Mapping[str, Abilities | None],
    *,
    in_sweep: bool = False,
) -> tuple[JobWarning, ...]:
    """Return the job's warnings, each once. `platforms` has those that may run the job."""
    found = (
        *_about_commands(document, platforms),
        *_about_script(document, platforms),
        *_about_transfers(document, platforms),
        *_about_variables(document),
        *_about_platform_names(document, candidates),
        *_about_output(document, in_sweep),
        *_about_time_limits(document, candidates),
    )
    return tuple(dict.fromkeys(found))


def keeping_outputs(platforms: Mapping[str, Abilities | None]) -> list[str]:
    """Return those of these platforms that are known not to hand over a job's outputs."""
    return [name for name, x in platforms.items() if x and Folder.OUTPUT not in x.collects]


def about_input(platforms: Mapping[str, Abilities | None]) -> Iterator[JobWarning]:
    """Warn if a step whose outputs are another's input may run where they cannot be collected."""
    if names := keeping_outputs(platforms):
        yield JobWarning(
            WarningCode.OUTPUTS_NOT_COLLECTED,
            f"another step takes its outputs, and would fail if it ran on {' or '.join(names)},"
            " from which PCM cannot collect them; name the others in platforms",
        )


def _about_commands(
    document: JobSpec, platforms: Mapping[str, Abilities | None]
) -> Iterator[JobWarning]:
    if document.shell and not (document.command or document.setup):
        yield JobWarning(
            WarningCode.SHELL_UNUSED,
            "shell has no effect, because it runs only a command; remove it, or give a command",
        )
    # Before any worker has started there are no platforms, but a single command can be reviewed.
    ways_to_run = dict.fromkeys(
        (on_platform(document.command, name), document.shell or (each and each.usual_shell))
        for name, each in (platforms or {"": None}).items()
    )
    for command, shell in ways_to_run:
        if document.setup:
            yield from setup_warnings(document.setup, in_bash=shell == "bash")
        if command:
            yield from command_warnings(
                command, has_params=bool(document.params), in_bash=shell == "bash"
            )


def _about_script(
    document: JobSpec, platforms: Mapping[str, Abilities | None]
) -> Iterator[JobWarning]:
    """Warn of a script that a platform cannot find in the folder that the job was sent from.

    The script may be meant to come from the image, so the client drops this warning unless the
    folder has such a file.
    """
    if not (document.script and document.folder) or document.workdir or document.snapshot:
        return
    blind = [
        name
        for name, abilities in platforms.items()
        if (script := on_platform(document.script, name))
        and not script.startswith("/")
        and not on_platform(document.code, name)
        # A caller of the server is usually on a machine whose folders no platform sees.
        and (document.origin is not Origin.DIRECT or (abilities and not abilities.enters_folder))
    ]
    if blind:
        yield JobWarning(
            WarningCode.SCRIPT_NOT_SENT,
            f"script is not sent with the job, so {' or '.join(blind)} may not find it;"
            " add `workdir: .` to send the job's folder",
        )


def _about_transfers(
    document: JobSpec, platforms: Mapping[str, Abilities | None]
) -> Iterator[JobWarning]:
    """Warn of the platforms that would run the job, but lose its checkpoint or keep its outputs."""
    commands = _texts(document.command)
    may_resume = document.retries and document.brings_files
    if may_resume or any("PCM_CHECKPOINT" in command for command in commands):
        forgetful = [
            name
            for name, each in platforms.items()
            if each and each.loses_checkpoint(brings_files=document.brings_files)
        ]
        if forgetful:
            yield JobWarning(
                WarningCode.CHECKPOINT_NOT_KEPT,
                f"PCM_CHECKPOINT is not kept on {' or '.join(forgetful)}, so a retry starts again"
                " from the beginning; if that matters, choose other platforms",
            )
    if document.brings_files and (keeping := keeping_outputs(platforms)):
        yield JobWarning(
            WarningCode.OUTPUTS_NOT_COLLECTED,
            f"outputs cannot be downloaded from {' or '.join(keeping)};"
            " if that matters, choose other platforms",
        )


def _about_variables(document: JobSpec) -> Iterator[JobWarning]:
    """Warn of values that look like shell variables. Values may be secret, so none is shown."""
    fields = [
        field_name((section, name))
        for section, pairs in (("env", document.env), ("params", document.params))
        for name, value in pairs
        if _VARIABLE.search(value) or value.startswith("~/")
    ]
    fields += [
        name
        for name in (*REFERENCE_FIELDS, "script")
        if any(map(_VARIABLE.search, _texts(getattr(document, name))))
    ]
    if fields:
        more = len(fields) - _MAX_FIELDS_NAMED
        named = ", ".join(fields[:_MAX_FIELDS_NAMED]) + (f" and {more} more" if more > 0 else "")
        yield JobWarning(
            WarningCode.NOT_EXPANDED,
            f"{named} will arrive exactly as typed, because variables and ~ are expanded only in"
            " command; write the value itself, or use the variable in command",
        )


def _about_platform_names(document: JobSpec, candidates: Candidates) -> Iterator[JobWarning]:
    """Warn of a name in a map that is close to that of a platform which the map leaves out.

    Other unknown names are fine, because one file may serve several installations.
    """
    left_out = [
        name for name, why in candidates.objections.items() if why.code is Code.NOT_A_CANDIDATE
    ]
    # A job that chooses its platforms has no other candidates, so not every name is known here.
    if not left_out or document.chosen_platforms():
        return
    known = {*candidates.objections, *(option.platform for option in candidates.options)}
    for field in BY_PLATFORM_FIELDS:
        entries = getattr(document, field)
        if not isinstance(entries, dict):
            continue
        missing = {each.casefold(): each for each in left_out if each not in entries}
        for name in (each for each in entries if each not in known):
            if close := difflib.get_close_matches(name.casefold(), missing, n=1, cutoff=_CLOSE):
                yield JobWarning(
                    WarningCode.UNKNOWN_PLATFORM,
                    f"{field} names {name}, which is not a platform here;"
                    f" did you mean {missing[close[0]]}?",
                )


def _about_output(document: JobSpec, in_sweep: bool) -> Iterator[JobWarning]:
    if not any(_texts(document.output)):
        return
    pinned = document.pinned
    share_a_platform = len(set(pinned)) < len(pinned) if pinned else document.replica_count > 1
    for shared, who, variable in (
        (in_sweep, "point of the sweep", "PCM_JOB_ID"),
        (share_a_platform, "replica", "PCM_REPLICA"),
    ):
        if shared and not any(variable in command for command in _texts(document.command)):
            yield JobWarning(
                WarningCode.SHARED_OUTPUT,
                f"output is the same folder for every {who}, so one may load or overwrite"
                f' another\'s files; write to a new folder "$PCM_OUTPUT/${variable}"',
            )


def _about_time_limits(document: JobSpec, candidates: Candidates) -> Iterator[JobWarning]:
    if document.max_runtime is None:
        return
    for spec in (option.spec for option in candidates.options):
        if spec.max_runtime and not fit.allows_runtime(spec, document.max_runtime):
            yield JobWarning(
                WarningCode.RUNTIME_CUT,
                f"max_runtime is {format_duration(document.max_runtime)}, but {spec.platform} ends"
                f" a job of this size after {format_duration(spec.max_runtime)};"
                " lower max_runtime, or make the job save its progress",
            )


def _texts(value: object) -> Iterator[str]:
    """Yield the texts of a field, which may be a list or a map by platform."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
