"""Classifies the codes with which ModelArts refuses a create, from its reference of error codes.

Only the codes of checks are here, because only they prove that nothing was created. A code that
reports the failure of an operation, or that the reference lacks, leaves the outcome unknown.
"""

from pcm.platforms.errors import (
    NameTaken,
    NoCapacity,
    PlatformError,
    QueueFull,
    QueueRejected,
    Rejected,
)

_NUMBERS: tuple[tuple[type[PlatformError], str], ...] = (
    (NameTaken, "2751 6301"),
    # One of the account's quotas is full.
    (NoCapacity, "0113 0116 0118 2815 6302"),
    # The account is frozen until it is paid for.
    (NoCapacity, "2837 6326"),
    # The flavour is sold out or over its own quota, or the pool is not running.
    (QueueFull, "2833 2887 6329 6355 6360 6716"),
    # The flavour is unknown or forbidden, or does not suit the job.
    (QueueRejected, "2763 2781 2793 2840 6323 6328 6330"),
    # The pool is unknown, or does not take such jobs.
    (QueueRejected, "2855 2886 2889 2890"),
    # The request is malformed.
    (Rejected, "0101 0104 0107 1120 2753 2764 2765 2766 2767 2768 2769 2770 2774 2787 2788"),
    (Rejected, "2816 2825 2834 2839 2854 2857 2858 2859"),
    (Rejected, "6316 6317 6318 6324 6331 6332 6334 6335 6336 6346 6348 6349 6358 6400"),
    # The code or the data is missing, out of reach or too large.
    (Rejected, "1003 2755 2757 2758 2759 2760 2761 2782 2783 2791 2792 2802 2820 2836 6350 6371"),
    # The image or the engine cannot be used.
    (Rejected, "2780 2806 2810 2830 2832 2845 6768 6797"),
    # The workspace is unknown, or the account may not create the job.
    (Rejected, "0102 0108 0112 0423 0429 2771 2823 2838 2891 6319 6353 6354 6376 6379 6407"),
)

ON_CREATE = {
    f"ModelArts.{number}": error for error, numbers in _NUMBERS for number in numbers.split()
}
