import json
from typing import get_args, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from digline.core.events import EVENTS, Event, PolicySet, Topic, stored_event
from digline.report.language import language

# Each action that is stored, with its fields. This only grows.
STORED = {
    "signed_in": "address",
    "sign_in_failed": "address",
    "signed_out": "",
    "read": "cases page",
    "downloaded": "cases page",
    "projected": "cases page",
    "resolved": "cases names",
    "searched": "",
    "cases_changed": "cases version added changed removed",
    "reviewed": "cases right",
    "policy_set": "setting before after",
    "promoted": "replacing",
    "decided": "against disposition",
    "erased": "cases texts",
    "deleted": "copies",
    "pruned": "deleted names stripped",
    "failed": "entry",
    "role_set": "account role",
    "role_removed": "account",
    "password_set": "account",
    "sessions_ended": "account",
    "requested": "request commit",
    "request_decided": "request commit decision",
    "request_started": "request commit confined",
    "log_released": "request commit",
    "trial_accepted": "against",
    "run_made": "trial",
    "attempt_failed": "",
    "asked": "cases message",
    "stand_in_tried": "cases message",
    "released": "cases message stand_in ticked",
    "withdrawn": "cases message stand_in",
    "name_released": "withdrawn",
    "delivery_tested": "",
    "unblocked": "cases",
    "log_exported": "entries",
    "audit_file_made": "names fingerprint",
    "backup_made": "encrypted",
    "restored": "made_at",
    "token_created": "token may_request",
    "token_revoked": "token",
}


def events_of(kind):
    hints = get_type_hints(kind)
    counts = st.integers(0, 2**63)
    fields = {
        name: counts if hints[name] is int else st.from_type(hints[name]) for name in kind.__struct_fields__
    }
    if kind is PolicySet:
        fields |= dict.fromkeys(("before", "after"), st.floats(0, 1).map(str))
    return st.builds(kind, **fields)


@pytest.mark.parametrize("kind", EVENTS.values(), ids=list(EVENTS))
def test_an_event_has_a_topic_and_words_and_is_read_back_as_it_was_recorded(kind):
    assert kind.topics and set(kind.topics) <= set(get_args(Topic))

    @settings(max_examples=10)
    @given(events_of(kind))
    def holds(event):
        details = json.loads(json.dumps(event.details))
        assert stored_event(kind.action, event.suite, event.run, event.reason, details) == event
        assert language("it")(event.words()) != language("en")(event.words())

    holds()


def test_no_two_events_share_an_action():
    def kinds(base):
        return [each for kind in base.__subclasses__() for each in (kind, *kinds(kind))]

    declared = [
        kind for kind in kinds(Event) if kind.__module__ == Event.__module__ and "action" in vars(kind)
    ]
    assert len(declared) == len(EVENTS)


def test_no_event_loses_its_action_or_a_field():
    assert EVENTS.keys() == STORED.keys(), "add it to STORED"
    assert [
        action
        for action, kind in EVENTS.items()
        if not {*STORED[action].split()} <= {*kind.__struct_fields__}
    ] == []
