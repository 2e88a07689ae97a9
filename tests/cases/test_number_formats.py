import pytest

from digline.cases.number_formats import as_shown


@pytest.mark.parametrize(
    ("value", "shape", "shown"),
    [
        (0.035, "0.0%", "3,5%"),
        (0.07255, "0.00%", "7,26%"),
        (2.5, '#,##0.00\\ "€"', "2,50 €"),
        (1500, "#,##0 €", "1.500 €"),
        (2.5, "[$€-410]\\ #,##0.00", "€ 2,50"),
        (-2.5, '_-* #,##0.00\\ "€"_-;\\-* #,##0.00\\ "€"_-;_-* "-"??\\ "€"_-;_-@_-', "-2,50 €"),
        (-2.5, "0", "-3"),
        (5, '0"%"', "5%"),
        (14, '0" giorni"', "14 giorni"),
        (1500, "0.00E+00", None),
        (0.5, "# ?/?", None),
    ],
)
def test_a_number_reads_as_it_is_shown(value, shape, shown):
    assert as_shown(value, shape, "it") == shown
