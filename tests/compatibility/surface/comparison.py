"""Compares the surface that was released with the one that the code has now.

A surface is a set of lines of the form `subject: fact`, kept in one file for each part.
"""

from pathlib import Path

RELEASED = Path(__file__).with_name("released")


def read(part, folder=RELEASED):
    """Return the lines that are recorded for one part of the surface."""
    path = folder / f"{part}.txt"
    return set(path.read_text(encoding="utf-8").splitlines()) if path.exists() else set()


def record(part, lines, folder=RELEASED):
    """Add these lines to the recorded ones, and return how many are new. None is ever dropped."""
    earlier = read(part, folder)
    text = "".join(f"{line}\n" for line in sorted(earlier | lines))
    (folder / f"{part}.txt").write_text(text, encoding="utf-8")
    return len(lines - earlier)


def breaks(released, current):
    """Return a sentence for each difference that would break a user of a release.

    Most lines say what PCM offers. Those may be added, and may not go. A line whose fact starts
    with "requires" says what a user has to supply. It may go, but only a new subject may add one.
    """
    subjects = {_subject(line) for line in released}
    gone = [line for line in released - current if not _is_requirement(line)]
    demanded = [
        line for line in current - released if _is_requirement(line) and _subject(line) in subjects
    ]
    return [
        *(f"removed or changed: {line}" for line in sorted(gone)),
        *(f"newly required: {line}" for line in sorted(demanded)),
    ]


def _subject(line):
    return line.partition(": ")[0]


def _is_requirement(line):
    return line.partition(": ")[2].startswith("requires ")
