"""A notebook is an ordinary job that runs JupyterLab, so guarding it is up to PCM.

Its token is random and is kept only in the job's command, where any worker can read it back.
"""

import re
import secrets

# The mark lets a token be recognised, and hidden, without knowing it.
_MARK = "pcmnb"
_TOKEN_BYTES = 24
_TOKEN = re.compile(rf"{_MARK}[0-9a-f]{{{2 * _TOKEN_BYTES}}}")


def guarded(command: str) -> str:
    """The command with a new token, for JupyterLab before version 3 and since."""
    token = _MARK + secrets.token_hex(_TOKEN_BYTES)
    return f"{command} --LabApp.token={token} --ServerApp.token={token}"


def token_in(command: str) -> str | None:
    """The last, since the job's own variables come before it."""
    tokens: list[str] = _TOKEN.findall(command)
    return tokens[-1] if tokens else None


def without_tokens(text: str) -> str:
    return _TOKEN.sub("***", text)
