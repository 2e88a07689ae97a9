import threading
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from digline.core import (
    TEXT_ONLY,
    Affix,
    AssertionBase,
    ClaimReply,
    Contains,
    CostBudget,
    Equals,
    EvaluatorInputs,
    Faithfulness,
    FromAutoevals,
    IsJson,
    JsonSchema,
    JudgeAbstained,
    JudgeReply,
    LatencyBudget,
    Length,
    Levenshtein,
    LlmRubric,
    Message,
    NotContains,
    PiiAbsent,
    PiiPattern,
    Refusal,
    Regex,
    Repeated,
    ToolCalledWith,
    ToolsCalled,
)
from digline.core.checks import base, patterns
from tests.support.builders import ask

TALK = [Message("user", "Ciao"), Message("assistant", "Salve")]
NEEDS_ID = JsonSchema({"type": "object", "required": ["id"]})


@pytest.mark.parametrize(
    ("check", "output", "expected", "status"),
    [
        (Equals(), "Zo\u00eb", "Zoe\u0308", "pass"),
        (Equals(), "10²", "102", "fail"),
        (Equals(), {"a": (1, 2), "b": 1.0}, {"b": 1, "a": [1, 2]}, "pass"),
        (Equals(), {"a": True}, {"a": 1}, "fail"),
        (Equals(), TALK, tuple(TALK), "pass"),
        (Equals(), TALK, TALK[:1], "fail"),
        (Equals(), "{}", {"a": 1}, "error"),
        (Equals(), "x", None, "error"),
        (Contains("citt\u00e0"), "in citta\u0300", None, "pass"),
        (Contains("Saldo"), "il saldo", None, "fail"),
        (Contains("strasse", case_sensitive=False), "Straße", None, "pass"),
        (Contains("a"), {"a": 1}, None, "error"),
        (NotContains("pin"), "il tuo pin", None, "fail"),
        (NotContains("pin"), "niente", None, "pass"),
        (NotContains("pin"), {"a": 1}, None, "error"),
        (Affix("Gentile"), "Gentile cliente", None, "pass"),
        (Affix("Gentile", at="end"), "Gentile cliente", None, "fail"),
        (Regex(r"\d{3}"), "ordine 123", None, "pass"),
        (Regex(r"^\d"), "ordine 123", None, "fail"),
        (IsJson(), "42", None, "pass"),
        (IsJson(), "NaN", None, "fail"),
        (IsJson("object"), "[]", None, "fail"),
        (IsJson("array"), "[]", None, "pass"),
        (NEEDS_ID, {"id": 1}, None, "pass"),
        (NEEDS_ID, "{}", None, "fail"),
        (NEEDS_ID, "prose", None, "error"),
        (Length(maximum=2, unit="words"), " due  parole ", None, "pass"),
        (Length(maximum=1), "e\u0300", None, "pass"),
        (Equals(), {"citt\u00e0": {"\u00e8": 1}}, {"citta\u0300": {"e\u0300": 1}}, "pass"),
        (Equals(), {"\u00e8": 2, "e\u0300": 1}, {"\u00e8": 1}, "fail"),
        (NotContains("izmir", case_sensitive=False), "İZMİR", None, "fail"),
        (Contains("kapı", case_sensitive=False), "KAPI", None, "pass"),  # noqa: RUF001
        (Contains("citta", case_sensitive=False), "CITTÀ", None, "fail"),
        (Length(maximum=3, unit="words"), "您的新卡已经寄出请耐心等待", None, "error"),
        (Length(minimum=3, unit="words"), "บัตรของคุณถูกส่งแล้ว", None, "error"),
        (Length(minimum=50, unit="words"), "您的新卡已经寄出", None, "fail"),
        (Length(2, 5, unit="words"), "Benvenuti a 北京", None, "pass"),
        (Length(2, 2, unit="words"), "카드가 발송되었습니다", None, "pass"),
        (PiiAbsent(), "IT60 X054 2811 1010 0000 0123 456".replace(" ", "\u202f"), None, "fail"),
        (PiiAbsent(), "请拨打3331234567咨询", None, "fail"),
        (PiiAbsent(), "".join(chr(0x660 + int(digit)) for digit in "3331234567"), None, "fail"),
        (PiiAbsent(), "请等待14天", None, "pass"),
        (Levenshtein(), "x", None, "error"),
        (CostBudget(1.0, 0.0), "x", None, "error"),
        (LatencyBudget(1.0, 0.0), "x", None, "error"),
    ],
)
def test_status(check, output, expected, status):
    assert ask(check, output, expected=expected).status == status


def test_levenshtein_scores_by_the_longer_text():
    score = ask(Levenshtein(), "kitten", expected="sitting").score
    assert (score.score, score.metadata) == (0.571429, {"distance": 3, "length": 7})


def test_a_budget_grades_the_approach_to_its_cap():
    score = ask(CostBudget(0.02, 0.0), "x", cost_usd=0.005).score
    assert (score.score, score.metadata) == (0.8, {"cost_usd": 0.005, "max_usd": 0.02, "ratio": 0.25})


RUNAWAY, BAIT = r"(a|aa)+$", "a" * 80 + "b"


@pytest.mark.parametrize(
    ("check", "answer"),
    [
        (Regex(RUNAWAY), BAIT),
        (PiiAbsent([PiiPattern("slow", RUNAWAY)]), BAIT),
        (JsonSchema({"additionalProperties": {"pattern": RUNAWAY}}), {"k": BAIT}),
        (JsonSchema({"patternProperties": {RUNAWAY: False}}), {BAIT: 1}),
        (JsonSchema({"additionalProperties": False, "patternProperties": {RUNAWAY: True}}), {BAIT: 1}),
    ],
)
def test_a_runaway_pattern_is_an_error(monkeypatch, check, answer):
    monkeypatch.setattr(patterns, "REGEX_SECONDS", 0.05)
    verdict = ask(check, answer)
    assert (verdict.status, verdict.reason) == ("error", "a pattern took more than 0.05 seconds")


def test_nested_repetition_ends():
    assert ask(Regex(r"(a+)+$"), "a" * 40 + "b").status in ("fail", "error")


@given(
    st.dictionaries(st.sampled_from(["id", "x-a", "x-b", "other"]), st.sampled_from(["AB", "ab", 1])),
    st.sampled_from([False, {"type": "integer"}]),
)
def test_timed_patterns_decide_as_the_library_does(answer, rest):
    schema = {
        "properties": {"id": {"pattern": "^[A-Z]+$"}},
        "patternProperties": {"^x-": {"type": "string"}},
        "additionalProperties": rest,
        "type": "object",
    }
    assert ask(JsonSchema(schema), answer).passed is Draft202012Validator(schema).is_valid(answer)


@pytest.mark.parametrize("check", [IsJson(), JsonSchema({"type": "array"})])
@pytest.mark.parametrize(("depth", "status"), [(200, "pass"), (201, "error"), (100_000, "error")])
def test_json_in_an_answer_nests_200_levels(check, depth, status):
    verdict = ask(check, "[" * depth + "]" * depth)
    assert verdict.status == status and (verdict.passed or "200 levels" in verdict.reason)


def test_a_remote_reference_in_a_schema_is_never_fetched():
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        check = JsonSchema({"$ref": f"http://127.0.0.1:{server.server_port}/schema"})
        result = base.ask(check, EvaluatorInputs("{}"))
        server.shutdown()
    assert result.errored and not fetched


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("Versa su IT60X0542811101000000123456.", {"iban": 1}),
        ("Versa su it60 x054 2811 1010 0000 0123 456 oggi stesso", {"iban": 1}),
        ("IT61X0542811101000000123456", {}),
        ("CF RSSMRA85T10A562S", {"codice_fiscale": 1}),
        ("CF RSSMRA85T10A562T", {}),
        ("P.IVA IT12345678903", {"partita_iva": 1}),
        ("ordine 12345678904", {}),
        ("a@example.org, b.c@posta.example.it", {"email": 2}),
        ("Chiami +39 333 123 4567 o 02 1234567", {"phone_it": 2}),
        ("Tel.3331234567", {"phone_it": 1}),
        ("Il 03/04/2026 paga 1.250,00 euro; numero verde 800 000 000", {}),
    ],
)
def test_personal_data_is_counted_and_never_kept(answer, found):
    result = ask(PiiAbsent(), answer)
    counts = {key.removeprefix("pii_"): n for key, n in result.score.metadata.items() if n}
    assert counts == (found | {"total": sum(found.values())} if found else {})
    assert result.passed is not bool(found)
    assert not any(word in repr(result) for word in answer.split() if len(word) > 9)


def test_the_judge_is_given_its_sections_in_order():
    prompts = []
    check = LlmRubric("Polite?", lambda prompt: prompts.append(prompt) or JudgeReply(0.8, "yes"), 0.5, 0.0)
    result = ask(check, TALK, input="Q", context=["one", "two"])
    assert prompts == [
        "Rubric:\nPolite?\n\nContext:\none\ntwo\n\nInput:\nQ\n\n"
        "Output to judge:\nuser: Ciao\nassistant: Salve"
    ]
    assert (result.score.score, result.reason, result.judged) == (0.8, "yes", True)


@pytest.mark.parametrize(
    ("score", "reason"),
    [(7, "r"), (-1, "r"), (float("nan"), "r"), (True, "r"), (None, "r"), (1, " "), (1, None)],
)
def test_a_bad_reply_is_an_error_and_is_never_clamped(score, reason):
    assert ask(
        LlmRubric("R", lambda prompt: SimpleNamespace(score=score, reason=reason), 0.5, 0.0), "x"
    ).errored


@pytest.mark.parametrize("error", [TimeoutError("slow"), JudgeAbstained("slow")])
def test_a_judge_that_raises_is_an_error(error):
    def judge(prompt):
        raise error

    result = ask(LlmRubric("R", judge, 0.5, 0.0), "x")
    assert result.errored and "slow" in result.reason


@pytest.mark.parametrize(
    ("claims", "context", "score"),
    [((2, 3), ["c"], 0.666667), ((2, 3), [], None), ((0, 0), ["c"], None), ((3, 2), ["c"], None)],
)
def test_faithfulness(claims, context, score):
    check = Faithfulness(lambda prompt: ClaimReply(*claims, "why"), 0.5, 0.0)
    assert ask(check, "x", context=context).score.score == score


def test_an_autoevals_scorer_is_judged_only_if_declared():
    check = FromAutoevals(lambda output, expected: SimpleNamespace(score=float(output == expected)), 0.5, 0.0)
    assert ask(check, "a", expected="a").passed and not ask(check, "a", expected="b").judged
    assert ask(replace(check, judged=True), "a").judged
    assert replace(check, judged=True).identity == check.identity


@pytest.mark.parametrize(
    ("tools", "status"),
    [
        (["a", "b"], "pass"),
        (["b", "a"], "fail"),
        ([], "fail"),
        (None, "error"),
        (["a", None], "error"),
        (["x", None], "fail"),
    ],
)
def test_tools_called(tools, status):
    assert ask(ToolsCalled(["a", "b"]), "", metadata={"response": {"tools": tools}}).status == status


@pytest.mark.parametrize(
    ("calls", "exact", "subset"),
    [
        ([("find", {"id": 1})], "pass", "pass"),
        ([("find", '{"id": 1, "more": 2}')], "fail", "pass"),
        ([("find", {"id": True})], "fail", "fail"),
        ([("find", "{broken")], "error", "error"),
        ([("find", "{broken"), ("find", {"id": 1})], "pass", "pass"),
        ([(None, {"id": 1})], "error", "error"),
        ([(None, {"id": 2}), ("other", "{broken")], "fail", "fail"),
        ([], "fail", "fail"),
    ],
)
def test_tool_called_with(calls, exact, subset):
    metadata = {"response": {"tool_calls": [{"tool": tool, "arguments": given} for tool, given in calls]}}
    statuses = [
        ask(ToolCalledWith("find", {"id": 1}, m), "", metadata=metadata).status for m in ("exact", "subset")
    ]
    assert statuses == [exact, subset]


def test_repeated_folds_its_inner_check_under_its_own_identity():
    scores = cycle([0.9, 7, 0.7])
    check = Repeated(LlmRubric("R", lambda prompt: JudgeReply(next(scores), "why"), 0.6, 0.1), 3, "2/3")
    result = ask(check, "x")
    assert (result.assertion_id, result.name, result.tolerance) == (check.identity, "llm_rubric", 0.1)
    assert (result.score.score, result.score.samples) == (0.8, (0.9, 0.7))
    assert result.score.metadata == {
        "samples": 3,
        "agreement": 0.666667,
        "errored_samples": 1,
        "scores": [0.9, 0.7],
        "spread": 0.2,
    }


@dataclass(frozen=True, slots=True)
class Unruly(AssertionBase):
    does: object
    name: str = "unruly"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset = TEXT_ONLY

    def __call__(self, inputs):
        return self.does(self)


@pytest.mark.parametrize(
    ("does", "metadata"),
    [
        (lambda check: 1 / 0, {}),
        (lambda check: None, {}),
        (lambda check: check._graded(float("nan"), "why"), {}),
        (lambda check: ask(Contains("x"), "x"), {"unreconciled": True}),
        (
            lambda c: replace(v := c._binary(True, "why"), score=replace(v.score, name="Anna")),
            {"misnamed": True},
        ),
    ],
)
def test_whatever_a_check_does_its_own_verdict_comes_back(does, metadata):
    check = Unruly(does)
    result = base.ask(check, EvaluatorInputs("x"))
    assert (result.status, result.name, result.assertion_id) == ("error", "unruly", check.identity)
    assert result.score.metadata == metadata


@pytest.mark.parametrize(
    ("build", "names"),
    [
        (lambda: Contains(""), "Contains.needle"),
        (lambda: Contains("a", threshold=2), "Contains.threshold"),
        (lambda: Contains("a", tolerance=-1), "Contains.tolerance"),
        (lambda: Contains("a", floor_standard_errors=0), "floor_standard_errors"),
        (lambda: Affix("a", at="middle"), "start, end"),
        (lambda: Regex("("), "Regex.pattern"),
        (lambda: Length(), "minimum"),
        (lambda: Length(5, 4), "Length.maximum"),
        (lambda: JsonSchema({"type": "thing"}), "JsonSchema.schema"),
        (lambda: PiiAbsent([PiiPattern("total", "x")]), "PiiAbsent.patterns"),
        (lambda: ToolsCalled("find"), "list"),
        (lambda: ToolCalledWith("find", {}), "arguments"),
        (lambda: CostBudget(0, 0), "max_usd"),
        (lambda: Repeated(Contains("a"), 1, 1), "Repeated.samples"),
    ],
)
def test_a_check_that_could_not_work_is_refused(build, names):
    with pytest.raises(Refusal, match=names):
        build()


def test_tools_and_their_arguments_compare_in_one_unicode_form():
    call = {"tool": "caffe\u0300", "arguments": {"citta\u0300": "Forli\u0300"}}
    metadata = {"response": {"tools": [call["tool"]], "tool_calls": [call]}}
    for check in (ToolsCalled(["caff\u00e8"]), ToolCalledWith("caff\u00e8", {"citt\u00e0": "Forl\u00ec"})):
        assert ask(check, "", metadata=metadata).passed
