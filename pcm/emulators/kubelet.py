"""What the kubelet does to a container's command and variables."""

import re
from collections.abc import Mapping

_REFERENCE = re.compile(r"\$\$|\$\(([^)]*)\)")


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Replace `$(NAME)` with a known variable and `$$` with `$`, as the kubelet does."""
    return _REFERENCE.sub(
        lambda match: "$" if match[0] == "$$" else variables.get(match[1], match[0]), text
    )


def expand_variables(given: Mapping[str, str]) -> dict[str, str]:
    """Return a container's variables, each of which may refer to those before it."""
    variables: dict[str, str] = {}
    for name, value in given.items():
        variables[name] = expand(value, variables)
    return variables
