import pytest

from pcm.platforms.kubernetes.settings import KubernetesSettings


@pytest.fixture
def settings():
    """Return a function that builds settings from its keywords and the required keys."""
    required = {"type": "kubernetes", "url": "https://127.0.0.1", "token": "t", "namespace": "jobs"}
    return lambda **keys: KubernetesSettings.model_validate(required | keys)
