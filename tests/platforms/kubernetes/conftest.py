import pytest

from pcm.platforms.kubernetes.settings import KubernetesSettings


@pytest.fixture
def settings():
    """Gives settings with these keys besides the required ones."""
    required = {"type": "kubernetes", "url": "https://127.0.0.1", "token": "t", "namespace": "jobs"}
    return lambda **keys: KubernetesSettings.model_validate(required | keys)
