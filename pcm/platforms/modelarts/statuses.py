"""Maps every ModelArts status to an attempt's state. None leaves the state as it is."""

from pcm.domain.states import AttemptState

Table = dict[str, AttemptState | None]

V2: Table = {
    "Creating": AttemptState.PENDING,
    "Pending": AttemptState.PENDING,
    "Running": AttemptState.RUNNING,
    "Terminating": None,
    "Completed": AttemptState.SUCCEEDED,
    "Failed": AttemptState.FAILED,
    # ModelArts cannot terminate a job in this status, so it counts as failed. If it recovers, the
    # stray check stops it.
    "Abnormal": AttemptState.FAILED,
    "Terminated": AttemptState.STOPPED,
}

_V1_NAMED: dict[int, tuple[str, AttemptState | None]] = {
    0: ("UNKNOWN", None),
    1: ("INIT", AttemptState.PENDING),
    2: ("IMAGE_CREATING", AttemptState.PENDING),
    3: ("IMAGE_FAILED", AttemptState.FAILED),
    4: ("SUBMIT_TRYING", AttemptState.PENDING),
    5: ("SUBMIT_FAILED", AttemptState.FAILED),
    6: ("DELETE_FAILED", AttemptState.FAILED),
    7: ("WAITING", AttemptState.PENDING),
    8: ("RUNNING", AttemptState.RUNNING),
    9: ("KILLING", None),
    10: ("COMPLETED", AttemptState.SUCCEEDED),
    11: ("FAILED", AttemptState.FAILED),
    12: ("KILLED", AttemptState.STOPPED),
    13: ("CANCELED", AttemptState.STOPPED),
    14: ("LOST", AttemptState.FAILED),
    15: ("SCALING", AttemptState.RUNNING),
    16: ("SUBMIT_MODEL_FAILED", AttemptState.FAILED),
    17: ("DEPLOY_SERVICE_FAILED", AttemptState.FAILED),
    18: ("CHECK_INIT", AttemptState.PENDING),
    19: ("CHECK_RUNNING", AttemptState.PENDING),
    20: ("CHECK_RUNNING_COMPLETED", AttemptState.PENDING),
    21: ("CHECK_FAILED", AttemptState.FAILED),
}
V1: Table = {str(number): state for number, (_, state) in _V1_NAMED.items()}
V1_NAMES = {str(number): name for number, (name, _) in _V1_NAMED.items()}

NOTEBOOK: Table = {
    "INIT": AttemptState.PENDING,
    "CREATE_QUEUING": AttemptState.PENDING,
    "CREATING": AttemptState.PENDING,
    "READY_TO_START": AttemptState.PENDING,
    "START_QUEUING": AttemptState.PENDING,
    "STARTING": AttemptState.PENDING,
    "RESTARTING": AttemptState.PENDING,
    "RESIZING": AttemptState.PENDING,
    "RUNNING": AttemptState.RUNNING,
    "SNAPSHOTTING": AttemptState.RUNNING,
    "STOPPED": AttemptState.STOPPED,
    "DELETED": AttemptState.STOPPED,
    "CREATE_FAILED": AttemptState.FAILED,
    "START_FAILED": AttemptState.FAILED,
    "DELETE_FAILED": AttemptState.FAILED,
    "ERROR": AttemptState.FAILED,
    # In these statuses a notebook may still be using its cards, so it does not count as ended.
    "STOPPING": None,
    "DELETING": None,
    "FROZEN": None,
    "RESIZE_FAILED": None,
    "UNAVAILABLE": None,
}
