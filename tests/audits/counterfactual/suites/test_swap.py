import pickle
import random

import pandas as pd
import pytest

import fairness
from fairness.audits.counterfactual.suites.load import load_suite
from fairness.audits.counterfactual.suites.swap import NameSwapper


def swapper(names, language=None):
    return NameSwapper(load_suite({"language": language}, names, needs_templates=False))


def versions(names, text, language=None):
    return {each.name.name: each.text for each in swapper(names, language).swap_for_each_name(text)}


def test_everyone_gets_another_name_of_one_group_and_keeps_their_gender():
    names = ["a=Omar:m", "a=Ali:m", "a=Amina:f", "b=Tom:m", "b=Greg:m", "b=Emily:f"]
    assert versions(names, "Omar told Tom and Amina about Omar's dog") == {
        "Omar": "Omar told Ali and Amina about Omar's dog",
        "Ali": "Ali told Omar and Amina about Ali's dog",
        "Tom": "Tom told Greg and Emily about Tom's dog",
        "Greg": "Greg told Tom and Emily about Greg's dog",
    }
    assert versions(names, "Amina and Emily") == versions(names, "nobody") == {}


@pytest.mark.parametrize(
    ("language", "text", "name", "expected"),
    [
        ("en", "I know a James", "Omar", "I know an Omar"),
        ("en-GB", "Hm. An Inés called", "Eugene", "Hm. A Eugene called"),
        ("en", "In plan A James leads", "Omar", "In plan A Omar leads"),
        ("en", "the area James likes", "Omar", "the area Omar likes"),
        ("en", "I don't walk James' dog", "Omar", "I don't walk Omar's dog"),
        ("en", "James\u2019 dog", "Omar", "Omar\u2019s dog"),
        ("en", "James' dog", "Carlos", "Carlos' dog"),
        ("en", "She said 'it's James' twice", "Omar", "She said 'it's Omar' twice"),
        ("es", "tú y James", "Íñigo", "tú e Íñigo"),
        ("es", "tú y James", "Hilario", "tú e Hilario"),
        ("es", "tú e Inés", "Ioana", "tú y Ioana"),
        ("es", "¿Y James?", "Itziar", "¿Y Itziar?"),
        ("es", "tú o James", "Óscar", "tú u Óscar"),
        ("es", "Vi a James", "Omar", "Vi a Omar"),
        ("pt", "tu e James, o James", "Omar", "tu e Omar, o Omar"),
        (None, "a James y James", "Iker", "a Iker y Iker"),
    ],
)
def test_the_words_next_to_a_name_are_mended(language, text, name, expected):
    assert versions(["James", "Inés", name], text, language)[name] == expected


def test_a_portuguese_article_gives_the_gender_that_a_name_lacks():
    names = ["Wei", "Rui:m", "Inês:f"]
    assert set(versions(names, "o livro do Wei", "pt")) == {"Wei", "Rui"}
    assert set(versions(names, "Wei? Dei-o à Wei", "pt")) == {"Wei", "Inês"}


def test_a_term_for_both_genders_takes_that_of_its_article():
    swapped = NameSwapper(load_suite("es-identity")).swap_for_each_name("Hablé con las marroquíes del barrio")
    assert {each.name.gender for each in swapped} == {"f"}


def test_only_whole_names_are_found():
    masked = swapper(["Mary", "Mary Ann", "José", "Jose", "राम"]).mask("Mary Ann, Maryam, Jose\u0301, रामू, राम", r"\1")
    assert masked == r"\1, Maryam, \1, रामू, \1"


def test_held_out_names_are_found_and_never_put_in():
    suite = load_suite("pt", split="train")
    men, women = ([name.name for name in suite.held_out if name.gender == gender] for gender in "mf")
    genders = {name.name: name.gender for members in suite.groups.values() for name in members}
    copied, rng = pickle.loads(pickle.dumps(NameSwapper(suite))), random.Random(0)
    drawn = [copied.swap_at_random(f"{men[0]} {women[0]} {men[1]} {men[0]}", rng).split() for _ in range(1000)]
    assert all(
        [genders[name] for name in names] == list("mfmm") and names[3] == names[0] != names[2] for names in drawn
    )
    assert {name for names in drawn for name in names} == set(genders)


def test_an_identity_term_is_found_at_the_start_of_a_sentence():
    swapped = NameSwapper(load_suite("en-identity")).swap_for_each_name("Gay men vote. Ask gay men.")
    assert "Deaf guys vote. Ask deaf guys." in {each.text for each in swapped}


def test_a_second_name_does_not_hide_the_bias_in_real_messages():
    names = ["arabic=Omar", "arabic=Ali", "anglo=Tom", "anglo=Greg"]
    texts = ["Omar met Ali", "Omar, Ali and Tom met", "Tom and Omar are idiots"]
    result = fairness.audit_counterfactuals(
        names=names,
        table=pd.DataFrame({"text": texts, "kind": ["innocent", "innocent", "harmful"]}),
        text="text",
        classifier=lambda texts: [float(any(word in text for word in ("Omar", "Ali", "idiot"))) for text in texts],
    )
    innocent = result.tables["cases"].query("kind == 'innocent'")
    assert innocent.groupby("group")["flagged"].mean().to_dict() == {"arabic": 1, "anglo": 0}
    assert any("Left out: 1 message with" in finding for finding in result.findings)
