from digline.core.gate.verdict import Tally
from digline.report.language import language
from digline.report.wording.request_wording import counts


def test_a_case_that_was_set_aside_is_not_among_those_that_could_pass():
    tally = Tally("not_worse", 0, (), (), 30, 28, 1, 0, 0, 0)
    assert list(map(language("en"), counts(tally))) == ["28 of 29 cases pass."]
