import pytest

from digline.core.perimeter.leak_guard import Known, guard

KNOWN = Known(
    {
        "refund": "case",
        "Private banking": "group",
        "7": "case",
        "Giulia Esposito": "case",
        "lost-fee": "case",
    },
    [
        "I moved to Via Roma last week and lost my card, order 88123456",
        '{"who": "Jos\\u00e9 Ferrer"}',
        "Ottavia",
        "yes",
    ],
    ["Hello, this is Quaglia speaking of 4.350 euro"],
)


def guarded(text, keep=()):
    return guard([text], KNOWN, lambda kind, name: f"<{kind}>", keep)


def test_ids_and_groups_become_tokens_and_a_row_number_does_not():
    found = guarded("Refund, of PRIVATE\nBANKING, takes 7 days")
    assert found.texts == ["<case>, of <group>, takes 7 days"] and found.findings == []


def test_a_name_that_is_kept_needs_a_tick():
    found = guarded("A refund for private banking", keep=["<case>"])
    assert found.texts == ["A refund for <group>"] and found.findings == [("refund", "kept")]


@pytest.mark.parametrize(
    ("text", "passage", "why"),
    [
        ("She says: LAST WEEK, and lost my card!", "LAST WEEK, and lost my card", "shared"),
        ("It is in via roma", "via roma", "shared"),
        ("See 88123456.", "88123456", "shared"),
        ("For Ferrer José", "Ferrer José", "shared"),
        ("ask ottavia", "ottavia", "shared"),
        ("Mrs Quaglia wrote", "Quaglia", "shared"),
        ("About 4.350 euro", "4.350", "shared"),
        ("Ask signor esposito", "esposito", "name"),
        ("Write to a.b@example.com today", "a.b@example.com", "personal"),
        ("IT60\xa0X054\xa02811\xa01010\xa00000\xa00123\xa0456", None, "personal"),
        ("CF RSSMRA85T10A562S", "RSSMRA85T10A562S", "personal"),
        ("Call 347 1234567", "347 1234567", "personal"),
    ],
)
def test_what_is_highlighted(text, passage, why):
    found = guarded(text)
    assert found.findings == [(passage or text, why)] and found.texts == [text]


def test_ordinary_words_are_left_alone():
    assert guarded("Yes: hello is missing, and the answer lost the sum of last week.").findings == []


@pytest.mark.parametrize(
    ("known", "text", "marked"),
    [
        (Known({}, own=["Ottavia here. Where is my card?"]), "We told Ottavia to wait", ["Ottavia"]),
        (Known({}, own=["Ottavia Quaglia asks"]), "Ottavia has to wait", ["Ottavia"]),
        (Known({}, own=["mi chiamo ottavia"]), "tell ottavia", ["ottavia"]),
        (Known({"quaglia-ottavia": "case"}), "ottavia, or mrs quaglia", ["ottavia", "quaglia"]),
        (Known({"ottaviaquaglia84": "case"}), "for ottavia quaglia", ["ottavia", "quaglia"]),
        (Known({"OttaviaQuaglia84": "case"}), "for Quaglia", ["Quaglia"]),
        (Known({"quaglia-17": "case"}), "The Quaglias wrote", ["Quaglias"]),
        (Known({}, own=["I am Mr Jones"]), "the Joneses wrote", ["Joneses"]),
        (Known({}, elsewhere=["zeno-neri"]), "as for zeno neri", ["zeno neri"]),
        (Known({"lost-card": "case"}, own=["Where is it?"]), "Where the card is, it does not say", []),
    ],
)
def test_a_part_of_a_name_is_marked(known, text, marked):
    assert [piece.text for piece in guard([text], known, lambda kind, name: name).findings] == marked
