import re

import pytest

from pcm.server.console import languages
from pcm.server.console.labels import LABELS
from tests.support.messages import TRANSLATED, forms, used_messages


@pytest.fixture(params=TRANSLATED, ids=lambda language: language.tag)
def entries(request):
    return [each for each in request.param.read_catalogue() if each.id]


def test_a_catalogue_has_exactly_the_messages_that_are_used(entries):
    translated = {each.id for each in entries if all(forms(each.string)) and not each.fuzzy}

    assert translated == {each.id for each in used_messages() if each.id}


def test_a_translation_has_the_placeholders_and_the_tags_of_its_message(entries):
    def marks(text):
        return sorted(re.findall(r"%\(\w+\)s|%.?|[<>]", text))

    differing = [x.id for x in entries if marks(forms(x.id)[-1]) != marks(forms(x.string)[-1])]

    assert differing == []


@pytest.mark.parametrize("enumeration", LABELS)
def test_every_member_has_a_label(enumeration):
    assert set(LABELS[enumeration]) == set(enumeration)


@pytest.mark.parametrize(
    ("chosen", "accepted", "tag"),
    [
        (None, "", "en"),
        (None, "zh-CN,zh;q=0.9,en;q=0.8", "zh-Hans"),
        (None, "de, ZH;q=0.8, en;q=0.5", "zh-Hans"),
        (None, "en-GB,zh-CN;q=0.9", "en"),
        (None, "fr,*;q=0.1", "en"),
        ("en", "zh-CN", "en"),
        ("klingon", "zh-CN", "zh-Hans"),
    ],
)
def test_a_choice_outranks_what_the_browser_accepts(chosen, accepted, tag):
    assert languages.choose(chosen, accepted).tag == tag
