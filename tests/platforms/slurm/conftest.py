import base64
import json
import time

import pytest

from pcm.platforms.slurm.settings import SlurmSettings


def web_token(lifespan):
    claims = json.dumps({"exp": int(time.time()) + lifespan, "sun": "pcm"}).encode()
    return f"eyJhbGciOiJIUzI1NiJ9.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"


@pytest.fixture
def configure():
    def configure(lifespan=3600, **changes):
        entry = {"type": "slurm", "url": "http://127.0.0.1", "username": "pcm", "work_dir": "/w"}
        return SlurmSettings.model_validate(entry | {"token": web_token(lifespan)} | changes)

    return configure
