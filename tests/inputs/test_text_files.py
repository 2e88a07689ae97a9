import pytest

from digline.core import Refusal
from digline.inputs.text_files import decode, text_of

TEXT = "id;domanda\r\n1;«Perché l’IBAN di Niccolò costa 2 €?»\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_each_encoding_gives_the_same_text_and_only_windows_gets_a_note(encoding, caplog):
    assert text_of(TEXT.encode(encoding), "a.csv") == TEXT
    assert ("a.csv is not UTF-8" in caplog.text) == (encoding == "cp1252")


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_is_empty_text(data):
    assert text_of(data, "a.csv") == ""


@pytest.mark.parametrize(
    "data",
    [
        b"id\n\x81",
        TEXT.encode("utf-16-le"),
        "id".encode("utf-16-be"),
        TEXT.encode("utf-16")[:-1],
        b"\xef\xbb\xbfid\ncaf\xe9",
    ],
)
def test_what_is_in_no_expected_encoding_is_refused(data):
    with pytest.raises(Refusal, match=r"a\.csv is not text in UTF-8"):
        text_of(data, "a.csv")


def test_a_log_with_a_stray_byte_keeps_its_tokens():
    assert "case k3f failed" in decode(b"\x81 case k3f failed").text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_no_part_of_the_text(encoding):
    assert text_of(f"\ufeff{TEXT}".encode(encoding), "a.txt") == TEXT
