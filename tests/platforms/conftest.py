from tests.support.http_client import (  # noqa: F401
    bound_port,
    certificate,
    connect,
    secure_server,
    server,
    tunnel,
)
