import json
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core.perimeter.leak_guard import Known, guard
from digline.core.perimeter.mentions import Mentions
from digline.core.perimeter.person import Person

TOKEN = "T" * 21 + "A"
parts = st.from_regex(r"(D'|Dell')?[A-ZÉÖ][a-zàèéìòùçñü]{2,7}(-[A-Z][a-z]{2,5})?", fullmatch=True)


def with_apostrophes_for_accents(name):
    """As a keyboard without accents has it: a final one becomes an apostrophe, and the others go."""
    decomposed = re.sub(r"\u0300(?= |$)", "'", unicodedata.normalize("NFD", name))
    return re.sub(r"[\u0300-\u036f]", "", decomposed).upper()


@st.composite
def names_and_spellings(draw):
    words = draw(st.lists(parts, min_size=2, max_size=3))
    name, spelt = " ".join(words), " ".join(draw(st.permutations(words)))
    for respell in (
        with_apostrophes_for_accents,
        lambda text: text.replace("'", "’"),
        lambda text: text.replace(" ", draw(st.sampled_from(["\n", "\r\n", " \n  ", ", ", "\xa0"]))),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: json.dumps(text)[1:-1],
    ):
        spelt = respell(spelt) if draw(st.booleans()) else spelt
    return name, spelt


@given(names_and_spellings(), st.sampled_from(["1 {} 2", "{}", '{{"1": "\\n{}."}}', "({})"]))
def test_the_guard_and_erasure_catch_an_id_in_every_spelling(pair, around):
    name, spelt = pair
    text = around.format(spelt)
    [released] = guard([text], Known({name: "case"}), lambda kind, name: TOKEN).texts
    assert re.sub(r"(['’]|\\u2019)", "", released) == around.format(TOKEN)
    assert Mentions([name]).strike(text) == released.replace(TOKEN, "[erased]")


@pytest.mark.parametrize(
    "spelt",
    [
        "Niccolò D’Angelo",
        "NICCOLO' D'ANGELO",
        "D'Angelo Niccolò",
        "Niccolò\nD'Angelo",
        r"Niccol\u00f2 D\u2019Angelo",
        r"Niccol\u00f2\nD'Angelo",
        "niccolo_d_angelo",
        "Niccolo Dangelo",
        "NiccoloDAngelo",
        "Nic\u00adcolò D\u02bcAngelo",
    ],
)
def test_one_person_in_each_spelling(spelt):
    assert Mentions(["Niccolò D'Angelo"]).strike(f"per {spelt}.") == "per [erased]."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Anna Rossi", "Giovanna Rossini"),
        ("Anna Rossi", "Anna e Mario Rossi"),
        ("Dino", "ha detto di no"),
        ("c1", "c10"),
        ("order-12-34", "order 34 12"),
        ("1-11", "111"),
    ],
)
def test_someone_else_is_not_found(name, text):
    assert not Mentions([name])(text)


@pytest.mark.parametrize(
    ("text", "struck"),
    [
        ("user anna_rossi2 wrote", "user [erased] wrote"),
        ("anna.rossi84@example.org", "[erased]@example.org"),
        ("RossiAnna, rossianna7", "[erased], [erased]"),
        ("/p?n=Anna%20Rossi&x=1", "/p?n=[erased]&x=1"),
        ("<b>Anna</b>&nbsp;Rossi", "<b>[erased]"),
        ("per Anna Maria Rossi.", "per [erased]."),
        ("anna.m.rossi", "[erased]"),
        (
            '{"nome": "Anna", "eta": 4, "cognome": "rossi"}',
            '{"nome": "[erased]", "eta": 4, "cognome": "[erased]"}',
        ),
        ('{"Anna": "Rossi"}', '{"[erased]": "[erased]"}'),
    ],
)
def test_a_full_name_as_programs_and_forms_write_it(text, struck):
    assert Mentions(["Anna Rossi"]).strike(text) == struck


@pytest.mark.parametrize(
    ("text", "struck"),
    [
        ("la Sig.ra Rossi", "la Sig.ra [erased]"),
        ("chiama A. Rossi oggi", "chiama [erased] oggi"),
        ("dear rossi,", "dear [erased],"),
        ("Sono Rossi. Ask Rossi.", "Sono [erased]. Ask [erased]."),
        ("a.rossi@example.org, arossi@example.org", "[erased]@example.org, [erased]@example.org"),
        ("rossia@example.org, code RSSNNA84A41H501K", "[erased]@example.org, code [erased]"),
        ("RSSMRC80A01H501U in Rossia", None),
        ("Marco Rossi, M. Rossi, marco.rossi@example.org, Anna Verdi, i conti rossi", None),
    ],
)
def test_a_part_of_a_name_may_be_theirs_unless_it_has_another_beside_it(text, struck):
    person = Person(["Anna Rossi"])
    assert person.strike(text) == (struck or text) and not person.certain(text)


@pytest.mark.parametrize(
    ("name", "text", "struck"),
    [
        ("Anna D'Amico", "la sig. D'Amico, o D’AMICO", "la sig. [erased], o [erased]"),
        ("Anna D'Amico", "chiama A. D'Amico", "chiama [erased]"),
        ("Anna D'Amico", "con Marco D'Amico", None),
        ("Anna Dell'Orto", "la Sig.ra Dell'Orto", "la Sig.ra [erased]"),
        ("Anna De Luca", "la Sig.ra De Luca, non Marco De Luca", "la Sig.ra [erased], non Marco De Luca"),
        ("Jan van der Berg", "Mr van der Berg", "Mr [erased]"),
    ],
)
def test_a_surname_goes_with_its_particle(name, text, struck):
    assert Person([name]).strike(text) == (struck or text)


def test_two_keys_stay_two():
    assert Person(["Anna Rossi"]).struck({"Anna Rossi": 1, "A. Rossi": 2}) == {"[erased]": 1, "[erased]'": 2}


def test_what_has_no_words_or_no_spaces_is_found_too():
    assert Mentions(["★", "王伟"]).strike("请问王伟的★") == "请问[erased]的[erased]"
    assert Mentions(["nadia"]).strike(r"C:\nadia") == r"C:\[erased]"


def test_of_two_names_that_share_a_word_nothing_is_left():
    assert Mentions(["Anna Maria", "Maria Rossi"]).strike("Anna Maria Rossi") == "[erased][erased]"


@given(st.text(max_size=40) | st.text("\\ud83cn0fa '%&;<>#", max_size=40), st.text(max_size=10))
def test_any_text_is_read_and_only_what_is_found_changes(text, name):
    mentions = Mentions([name])
    assert (mentions.strike(text) != text) <= mentions(text)
    assert all(0 <= start < end <= len(text) for start, end, _ in mentions.found_in(text))
