"""Finds and signals a job's processes, but never unrelated ones that reuse their ids.

The supervisor loads this module, so it may import only the standard library.
"""

import os
import signal
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from . import process_table
from .process_table import Process

NAME_VARIABLE = "PCM_REMOTE_NAME"
"""The environment variable that contains the job's name in each of its processes."""


class Session(NamedTuple):
    """The POSIX session that a job's shell leads. The fields are the keys of `session.json`."""

    leader: int
    birth: str | None
    """When the leader started. This tells it from a later process with the same id."""
    mark: int | None = None
    """What the shell's descendants inherit, if the host allows it. See `process_table.MARKS`."""

    @classmethod
    def led_by(cls, pid: int, mark: int | None = None) -> "Session":
        leader = process_table.read(pid)
        return cls(pid, leader.birth if leader else None, mark)

    def leader_runs(self) -> bool:
        leader = process_table.read(self.leader)
        return leader is not None and leader.birth == self.birth and leader.running


class JobProcesses:
    """The processes of one job. A process belongs to the job if any of these is true:

    1. It has the job's mark.
    2. It is in the job's session.
    3. It is a child of `adopter`, the supervisor that adopts the job's orphans.
    4. Its parent belongs to the job, or did when this object last looked.
    """

    def __init__(self, name: str, session: Session, adopter: int | None = None) -> None:
        self._name = name
        self._session = session
        self._adopter = adopter
        self._seen: set[tuple[int, str]] = set()

    def any_running(self) -> bool:
        return any(each.running for each in self._find())

    def terminate(self) -> None:
        # A suspended process acts on SIGTERM only once it runs again.
        self._send(signal.SIGTERM, signal.SIGCONT)

    def kill(self) -> None:
        self._send(signal.SIGKILL)

    def _send(self, *signals: signal.Signals) -> None:
        signalled = set()
        # The shell is signalled first. Otherwise it would start its next command when the current
        # one died.
        for found in sorted(self._find(), key=lambda each: each.group != self._session.leader):
            if found.group in signalled:
                continue
            # Reading the table took a while, so the id is checked again just before it is used.
            if (current := found.read_again()) and current.group not in signalled:
                signalled.add(current.group)
                for number in signals:
                    signal_group(current.group, number)

    def _find(self) -> list[Process]:
        """Return the job's processes, including zombies, whose groups may have live members."""
        table = process_table.read_all()
        mark = self._session.mark
        members = {
            each.pid: each
            for each in table
            if (mark is not None and each.mark == mark)
            or each.parent == self._adopter
            or (each.pid, each.birth) in self._seen
        }
        members |= {each.pid: each for each in self._in_session(table)}
        children = defaultdict(list)
        for each in table:
            children[each.parent].append(each)
        parents = list(members.values())
        while parents:
            parent = parents.pop()
            for child in children[parent.pid]:
                if child.pid not in members and _is_child(child, parent):
                    members[child.pid] = child
                    parents.append(child)
        self._seen = {(each.pid, each.birth) for each in members.values()}
        return list(members.values())

    def _in_session(self, table: list[Process]) -> list[Process]:
        """Return the processes in the job's session, or none if its id has been reused.

        While the leader exists, its start time decides. After that, one of the remaining processes
        must have the job's name in its environment.
        """
        found = [each for each in table if each.session == self._session.leader]
        if leader := process_table.read(self._session.leader):
            return found if leader.birth == self._session.birth else []
        entry = f"{NAME_VARIABLE}={self._name}".encode()
        return found if any(entry in process_table.environment(each.pid) for each in found) else []


def signal_group(group: int, number: signal.Signals) -> None:
    """Signal the process group of one of a job's processes.

    Such a group contains nothing else, because a group lies within one session, and the job or a
    descendant started that session. Unlike a signal to each process, one to the group also reaches
    a child that is being forked at that moment.
    """
    # To the kernel, group 0 means the caller's own and group 1 means every process.
    if group > 1 and group != os.getpgrp():
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def _is_child(child: Process, parent: Process) -> bool:
    """Check a link in the table, whose rows were read at different times.

    If the parent still exists after the child is read again, its id was not reused in between.
    """
    current = child.read_again()
    return current is not None and current.parent == parent.pid and parent.read_again() is not None
