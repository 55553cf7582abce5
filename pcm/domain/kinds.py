"""The kinds of job."""

from enum import StrEnum


class Kind(StrEnum):
    TRAIN = "train"
    INFERENCE = "inference"
    BENCHMARK = "benchmark"
    SERVICE = "service"
    NOTEBOOK = "notebook"

    @property
    def has_endpoint(self) -> bool:
        return self in (Kind.SERVICE, Kind.NOTEBOOK)


BATCH_KINDS = (Kind.TRAIN, Kind.INFERENCE, Kind.BENCHMARK)

# These are the names that OpenI uses for the same kinds of job.
KIND_ALIASES = {
    "debug": Kind.NOTEBOOK,
    "onlineinference": Kind.SERVICE,
    "brainscore": Kind.BENCHMARK,
    "snn4imagenet": Kind.BENCHMARK,
}
