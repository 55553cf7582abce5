import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcm.domain import names

entropy = st.integers(0, 2**64 - 1)
parts = st.tuples(
    entropy.map(names.installation_id),
    entropy.map(names.job_id),
    st.integers(0, names.MAX_REPLICAS - 1),
    st.integers(0, names.MAX_ATTEMPTS - 1),
)


@given(parts)
def test_a_remote_name_is_25_plain_characters_under_the_installations_prefix(parts):
    name = names.remote_name(*parts)

    assert re.fullmatch(r"pcm[a-z0-9]{22}", name)
    assert name.startswith(names.remote_prefix(parts[0]))


@given(parts, parts, st.integers(0, 3))
def test_a_change_to_any_one_part_changes_the_name(one, another, index):
    other = (*one[:index], another[index], *one[index + 1 :])

    assert (names.remote_name(*one) == names.remote_name(*other)) == (one == other)


@given(entropy)
def test_a_job_id_never_reads_as_a_number(bits):
    assert re.fullmatch(r"[a-z][a-z0-9]{11}", names.job_id(bits))


@pytest.mark.parametrize(("replica", "attempt"), [(200, 0), (0, 36**5 // 200)])
def test_a_number_that_would_wrap_round_is_refused(replica, attempt):
    with pytest.raises(ValueError, match="does not fit"):
        names.remote_name("abcde", "j" * 12, replica, attempt)
