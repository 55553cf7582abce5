"""What `submit`, `run` and `sweep submit` say on standard error once a document is accepted."""

from typing import TYPE_CHECKING

from pcm.cli.output import Output

if TYPE_CHECKING:
    from pcm.domain.jobs.pipelines import Pipeline
    from pcm.domain.jobs.views import Job, Sweep


def print_notes(output: Output, accepted: "Job | Sweep | Pipeline") -> None:
    """Print the document's warnings, and say so if its key named something submitted earlier."""
    output.warn(accepted.warnings)
    if accepted.repeated:
        output.note(
            f"nothing new runs, because the key {accepted.key} already names {accepted.id};"
            " to run it again, change or remove the key"
        )
