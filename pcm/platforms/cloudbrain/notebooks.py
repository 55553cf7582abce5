"""Gives each notebook a token, and finds or hides that token later.

On CloudBrain a notebook is an ordinary job that runs JupyterLab, so PCM has to protect it. The
token is random and is kept only in the job's command, where any worker can read it back.
"""

import re
import secrets

# With this prefix, a token can be recognised and hidden without knowing its value.
_TOKEN_PREFIX = "pcmnb"
_TOKEN_BYTES = 24
_TOKEN = re.compile(rf"{_TOKEN_PREFIX}[0-9a-f]{{{2 * _TOKEN_BYTES}}}")


def with_new_token(command: str) -> str:
    """Return the command with a new token, in the options of both old and new JupyterLab.

    The option was renamed in version 3.
    """
    token = _TOKEN_PREFIX + secrets.token_hex(_TOKEN_BYTES)
    return f"{command} --LabApp.token={token} --ServerApp.token={token}"


def token_in(command: str) -> str | None:
    """Return the notebook's token, or None.

    The last match is used, because the job's own variables come earlier in the command and could
    contain something similar.
    """
    tokens: list[str] = _TOKEN.findall(command)
    return tokens[-1] if tokens else None


def without_tokens(text: str) -> str:
    return _TOKEN.sub("***", text)
