"""The count in the threat model, tied to the fields of the reply."""

from pathlib import Path

from digline.core.findings.finding import Finding
from digline.core.gate.bound import WorseCase, bits_by_field, bytes_in_a_request
from digline.core.gate.request_status import RequestStatus
from digline.core.gate.verdict import Tally

# The house's own, the owner's, or the worker's: no code that has had a case can move them.
NOT_THE_CODES = {
    *("request_version", "id", "commit", "label", "asked_at", "house_sees", "worker_alive", "place", "total"),
    *(
        "run",
        "trial",
        "reused",
        "baseline_key",
        "accepted",
        "files",
        "changed_checks",
        "setup_log",
        "log_held",
        "rejected",
        "lapsed",
        "replaced_by",
        "suspects",
        "looked_up",
    ),
}
# They follow from the result, or come in its place and have fewer values.
WITH_THE_RESULT = {"state", "exit_code", "cause", "detail"}


def test_every_field_of_the_reply_is_counted_or_out_of_the_codes_reach():
    assert set(RequestStatus.__struct_fields__) - NOT_THE_CODES - WITH_THE_RESULT == set(
        bits_by_field(1000, 8)
    )
    assert Finding.__struct_fields__ == ("kind", "cases", "checks", "traits")
    assert WorseCase.__struct_fields__ == ("token", "checks")
    counts = {"passing_cases", "failing_cases", "unjudged", "worse_cases", "better_cases"}
    assert set(Tally.__struct_fields__) - counts == {
        "state",
        "exit_code",
        "unjudged_causes",
        "cautions",
        "fell",
        "thin_record",
        "carried",
        "checks_accepted",
        "cases",
    }


def test_the_threat_model_states_the_count():
    found = bytes_in_a_request("findings", 1000, 8)
    page = (Path(__file__).parents[3] / "docs/reference/threat-model.md").read_text("utf-8")
    assert (
        found <= 128 and f"{found} bytes" in page and f"{bytes_in_a_request('counts', 1000, 8)} bytes" in page
    )
    assert bytes_in_a_request("tokens", 1000, 8) is None
