import re

import pytest

from pcm.server.console import languages
from pcm.server.console.labels import LABELS
from tests.support.messages import translated_messages, used_messages


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def test_the_catalogue_has_exactly_the_messages_that_are_used():
    translated = {each.id for each in translated_messages() if all(forms(each.string))}

    assert translated == {each.id for each in used_messages() if each.id}


def test_a_translation_has_the_placeholders_and_the_tags_of_its_message():
    def marks(text):
        return sorted(re.findall(r"%\(\w+\)s|%.?|[<>]", text))

    differing = [
        each.id
        for each in translated_messages()
        if marks(forms(each.id)[-1]) != marks(forms(each.string)[0])
    ]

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
