"""How a job reached PCM, which decides whether it may run on a worker's own host."""

from enum import StrEnum


class Origin(StrEnum):
    """PCM sets a job's origin. It is not part of the document, so no caller can choose it."""

    DIRECT = "direct"
    """From a client that reaches the database or the broker itself."""
    OPERATOR = "operator"
    """Through the server, from a caller who may run commands on a worker's host."""
    USER = "user"
    """Through the server, from anybody else. A job that such a caller releases or restarts gets
    this origin too, and every later copy of the job keeps it."""
