import pytest

from pcm.platforms import BadCredentials, Secret


def test_variables_are_read_at_each_use_and_only_once_over(monkeypatch):
    secret = Secret("a$b-${PCM_TEST_SECRET}")
    monkeypatch.delenv("PCM_TEST_SECRET", raising=False)
    with pytest.raises(BadCredentials, match="PCM_TEST_SECRET is not set"):
        secret.reveal()
    monkeypatch.setenv("PCM_TEST_SECRET", "${HOME}\r\n")
    assert secret.reveal() == "a$b-${HOME}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_afresh_however_it_was_saved(tmp_path, encoding):
    secret = Secret(file=tmp_path / "token")
    for value in ("first", "密码"):
        secret.file.write_bytes(f"{value}\r\n".encode(encoding))
        assert secret.reveal() == value


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\n", "is empty"),
        (b"hunter2\xff", "not UTF-8"),
        ("hunter2".encode("utf-16-le"), "not UTF-8"),
        pytest.param(b"hunter2" * 10_000, "larger than 64 KiB", id="large"),
        (None, "cannot read"),
    ],
)
def test_a_bad_file_is_named_and_not_shown(tmp_path, data, cause):
    path = tmp_path / "token"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(BadCredentials, match=cause) as caught:
        Secret(file=path).reveal()
    assert "hunter2" not in str(caught.value).replace(str(path), "")


def test_repr_hides_the_secret():
    assert "hunter2" not in repr(Secret("hunter2"))
