import pytest

pytest.register_assert_rewrite("tests.end_to_end.manual", "tests.end_to_end.site")


@pytest.fixture
def site(shared_site):
    """Each module says what runs in its `shared_site`."""
    with shared_site.borrowed() as site:
        yield site
