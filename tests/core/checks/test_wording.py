import pytest
from hypothesis import given
from hypothesis import strategies as st

from digline.core import EvaluatorInputs, Says


def says(phrase, answer):
    found = Says()(EvaluatorInputs(answer, must_say=[phrase])).status == "pass"
    assert found == (Says()(EvaluatorInputs(answer, must_not_say=[phrase])).status == "fail")
    return found


@pytest.mark.parametrize(
    ("phrase", "answers"),
    [
        (
            "40",
            [
                "It is -40.",
                "It is −40",
                "(–40)",
                "-€40",
                "€-40",
                "3,40",
                ".40",
                "40²",
                "40½",
                "10:40",
                "1/40",
            ],
        ),
        ("40", ["40 000", "40\u202f000", "40'000", "40.5", "**4**4**0**", "4⁰", "㊵", "**-40**", "-**40**"]),
        ("500 euros", ["1 500 euros", "1\xa0500 euros", "1.500 euros", "1’500 euros"]),
        ("-40", ["40", "10-40", "- 40"]),
        ("2 €", ["12 euro", "€ 2,50", "2 dollars", "2 europei", "-2 euro", "2%"]),
        ("2,50 €", ["2,05 euro", "25 euro", "250 euro", "2,500 euro", "2 euro", "2:5 euro"]),
        ("10,00 €", ["1 euro", "100 euro", "1.000 euro", "10 per cent"]),
        ("3,125%", ["3125%"]),
        ("500 €", ["0,500 €", "1.500 €"]),
        ("3%", ["13 per cent", "3 per day", "3 €"]),
        ("you can", ["you can't", "You can’t.", "you cannot", "you **can**'t"]),
        ("refundable", ["non-refundable", "Non\u2011refundable", "un-refundable", "nonrefundable"]),
        ("rimborsabile", ["non rimborsabile"]),
        ("14 days", ["~~14 days~~ 30 days"]),
        ("interest", ["an interest-free loan"]),
        ("102", ["10²", "10₂", "⑩2"]),
        ("a = b", ["a ≠ b"]),
        ("23", ["2*3", "2_3"]),
        ("**", ["plain"]),
    ],
)
def test_what_is_not_said(phrase, answers):
    assert [answer for answer in answers if says(phrase, answer)] == []


@pytest.mark.parametrize(
    ("phrase", "answers"),
    [
        ("14 days", ["**14** days", "_14 days_", "`14` days", "[14](http://a.example) days", "14&nbsp;days"]),
        (
            "14 days",
            [
                "10-14 days",
                "- 14 days",
                "* 14 days",
                "14 days¹",
                "\uff11\uff14 days",
                "***14*** *days*",
                "--14 days",
            ],
        ),
        ("a.example/help", ["See [this](https://a.example/help)."]),
        ("-40", ["−40", "It is **-40**."]),
        ("1500", ["1 500", "1\u202f500"]),
        ("800 123 456", ["+39 800 123 456", "Call 800 123 456."]),
        ("2026", ["31/03/2026", "2026-03-31"]),
        ("can't", ["You can’t"]),
        ("non refundable", ["non-refundable"]),
        ("condividere il PIN", ["Non condividere il PIN"]),
        ("free", ["interest-free"]),
        ("Acme", ["Acme™"]),
        ("conto", ["l'IBAN del conto", "l'altro conto"]),
        ("**", ["**bold**"]),
        ("<name>", ["Dear <name>, *hello*"]),
        ("max_days", ["Set max_days", r"Set max\_days"]),
    ],
)
def test_what_is_said(phrase, answers):
    assert [answer for answer in answers if not says(phrase, answer)] == []


@given(st.integers(-(10**7), 10**7), st.integers(-999, 999), st.sampled_from(["", " ", "'", "\xa0"]))
def test_a_number_is_found_only_in_itself(number, other, thousands):
    answer = f"It is **{number:,}** euros.".replace(",", thousands)
    assert says(str(number), answer)
    assert says(str(other), answer) == (other == number)


@pytest.mark.parametrize(
    "ways",
    [
        ["2,50 €", "2,50€", "€2,50", "€ 2,50", "2,50 euro", "2,50 Euros", "EUR 2,50"],
        ["2,00 €", "2 euro", "€2.00", "2,0 euros"],
        ["1.500,00 €", "1.500 euro", "1500 €", "€1,500.00", "1 500 euro"],
        ["10,50%", "10.5 per cento"],
        ["fee of 3.5% a year", "fee of 3.5 per cent a year", "fee of 3.5 percent a year"],
    ],
)
def test_a_unit_is_the_same_as_a_sign_and_as_a_word(ways):
    assert all(says(phrase, f"It is a {answer}.") for phrase in ways for answer in ways)
