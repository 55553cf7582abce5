"""Collects the codes and status words that programs match on."""

from enum import Enum

import pcm
from tests.compatibility.surface.introspection import all_classes, field_types


def collect():
    yield from (f"reason: may have the code {code}" for code in pcm.ReasonCode)
    yield from (f"event: may have the type {code}" for code in pcm.EventType)
    classes = all_classes()
    for cls in classes:
        if issubclass(cls, pcm.PcmError):
            yield f"error: may have the code {cls.code}"
    # These two results are not exported, so each is found by a key of its JSON.
    results = [field_types(cls) for cls in classes if hasattr(cls, "to_json")]
    for command, key in (("pcm doctor", "result"), ("pcm health", "condition")):
        for words in (fields[key] for fields in results if key in fields):
            if isinstance(words, type) and issubclass(words, Enum):
                yield from (f"{command}: may give the {key} {word.value}" for word in words)
