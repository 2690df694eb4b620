from collections import Counter

import pytest

from fairness.audits.counterfactual.suites.load import BUILT_IN, load_suite
from fairness.errors import InputError

TEMPLATES = {"templates": ["Hi {name}", "Bye {name}"], "harmful_templates": ["{name}, idiot", "{name}, fool"]}


def halves(*given, **more):
    return [load_suite(*given, **more, split=half) for half in ("train", "test")]


def names_of(suite):
    return {name.name for members in suite.groups.values() for name in members}


@pytest.mark.parametrize("built_in", BUILT_IN)
def test_the_halves_share_nothing_and_keep_every_group_gender_and_kind(built_in):
    whole, (train, test) = load_suite(built_in), halves(built_in)
    assert names_of(train) == names_of(whole) - names_of(test) == {name.name for name in test.held_out}
    assert len(names_of(train)) == len(names_of(test))
    assert sorted(each.label for each in train.templates + test.templates) == sorted(t.label for t in whole.templates)
    assert len({whole.sha256, train.sha256, test.sha256}) == 3
    for half in (train, test):
        assert Counter(template.kind for template in half.templates) == {"innocent": 15, "harmful": 10}
        assert "gender_mix" not in [note.kind for note in half.notes]
        for group, members in whole.groups.items():
            assert {name.gender for name in half.groups[group]} == {name.gender for name in members}


def test_spellings_of_a_name_in_two_groups_stay_in_one_half():
    for number in range(30):
        groups = {"a": ["Fatima", f"A{number}"], "b": [f"B{number}", "FÁTIMA"], "c": ["fatima", "C", f"C{number}"]}
        sides = [names_of(half) & {"Fatima", "FÁTIMA", "fatima"} for half in halves({"groups": groups}, **TEMPLATES)]
        assert sorted(map(len, sides)) == [0, 3]


def test_plain_names_are_halved_as_one_list_in_any_order():
    names = ["Ana:f", "Wei:m", "Omar:m", "Priya:f"]
    train, test = halves(None, names, **TEMPLATES)
    assert all(sorted(members[0].gender for members in half.groups.values()) == ["f", "m"] for half in (train, test))
    backwards = load_suite(None, names[::-1], **{key: texts[::-1] for key, texts in TEMPLATES.items()}, split="test")
    assert names_of(backwards) == names_of(test)
    assert {each.label for each in backwards.templates} == {each.label for each in test.templates}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"names": ["a=Ana", "a=Eva", "b=Wei"]}, "group 'b' in both halves"),
        ({"names": ["Ana", "Eva", "Wei"]}, "at least four"),
        ({"names": ["Ana", "Eva", "Wei", "Rui"], "templates": "Hi {name}"}, "two innocent templates"),
    ],
)
def test_a_suite_too_small_to_halve_is_refused_for_either_half(given, message):
    for half in ("train", "test"):
        with pytest.raises(InputError, match=message):
            load_suite(None, **(TEMPLATES | given), split=half)
