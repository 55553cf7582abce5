import pytest
from pydantic import ValidationError

from pcm.platforms.modelarts.settings import ModelArtsSettings

SITE = {"type": "modelarts", "url": "https://modelarts.example.test", "project_id": "p1"}
KEYS = {"access_key": "AK", "secret_key": "s3cret"}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "or give access_key and secret_key"),
        ({"password": "s3cret", "username": "pcm"}, "required for a login"),
        ({"secret_key": "s3cret"}, "required for signing"),
        (KEYS | {"password": "s3cret"}, "not both"),
        (KEYS | {"api": "v3"}, "is unknown"),
        (KEYS | {"pool_card": "A100"}, "needs a pool"),
        (KEYS | {"project_id": "../p2"}, "project_id"),
    ],
)
def test_a_mistake_is_named_without_the_secret(given, words):
    with pytest.raises(ValidationError, match=words) as caught:
        ModelArtsSettings.model_validate(SITE | given)
    assert "s3cret" not in str(caught.value)
