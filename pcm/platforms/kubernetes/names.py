"""The forms of Kubernetes names, as types for settings."""

import re
from typing import Annotated

from pydantic import BeforeValidator

from pcm.domain.parsing.field_errors import quoted
from pcm.domain.parsing.fields import parsed_by

OBJECT_NAME = r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?"
_LABEL_TEXT = r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"


def _matching(pattern: str, what: str) -> BeforeValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text.strip()):
            raise ValueError(f"{quoted(text)} is not {what}")
        return text.strip()

    return parsed_by(check)


Namespace = Annotated[str, _matching(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", "a namespace's name")]
ObjectName = Annotated[str, _matching(OBJECT_NAME, "a Kubernetes name")]
Key = Annotated[str, _matching(rf"({OBJECT_NAME}/)?{_LABEL_TEXT}", "the key of a label or taint")]
Value = Annotated[str, _matching(rf"({_LABEL_TEXT})?", "a label's value")]
Resource = Annotated[
    str, _matching(rf"{OBJECT_NAME}/{_LABEL_TEXT}", "a resource such as nvidia.com/gpu")
]
