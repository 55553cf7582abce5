import sqlite3
from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from pcm.emulators.like import like

keys = st.lists(st.sampled_from([*"aAb.%_", "\\%", "\\_", "\\\\"]), max_size=5).map("".join)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(keys, st.text("aAb.%_\\", max_size=8))
def test_it_agrees_with_a_real_database(key, name):
    with closing(sqlite3.connect(":memory:")) as database:
        (found,) = database.execute("SELECT ? LIKE ? ESCAPE '\\'", (name, f"%{key}%")).fetchone()
    assert bool(like(key)(name)) == bool(found)


def test_many_wildcards_do_not_make_it_backtrack():
    assert not like("a%" * 20 + "b")("a" * 40)
