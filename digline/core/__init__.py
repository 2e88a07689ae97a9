"""Values and rules, with no I/O, clock or randomness. What is listed here is the public API."""

from digline.core.aggregates import F1, Accuracy, Precision, Recall
from digline.core.checks.base import AssertionBase
from digline.core.checks.budgets import CostBudget, LatencyBudget
from digline.core.checks.judged import (
    JUDGE_OUTPUT_LABEL,
    ClaimReply,
    Faithfulness,
    FromAutoevals,
    JudgeAbstained,
    JudgeReply,
    LlmRubric,
    MatchesReference,
)
from digline.core.checks.pii import ITALIAN_PII, PiiAbsent, PiiPattern
from digline.core.checks.repeated import Repeated
from digline.core.checks.structure import Equals, IsJson, JsonSchema
from digline.core.checks.text import Affix, Contains, Length, Levenshtein, NotContains, Regex, Says
from digline.core.checks.tools import ToolCalledWith, ToolsCalled
from digline.core.comparison.deltas import compare
from digline.core.comparison.diff import diff
from digline.core.comparison.rules import suite_deltas
from digline.core.document.codec import run_from_json
from digline.core.document.parts import Artifact, ConfigValue, SystemConfig
from digline.core.document.run import CaseResult, Run
from digline.core.gate.judgement import headline
from digline.core.identity import config_hash, key_of
from digline.core.limits import at_precision, meets, within
from digline.core.outputs import (
    ALL_KINDS,
    CONVERSATION_ONLY,
    STRUCTURED_ONLY,
    TEXT_ONLY,
    TEXT_OR_CONVERSATION,
    TEXT_OR_STRUCTURED,
    EvaluatorInputs,
    Message,
    Output,
    OutputKind,
)
from digline.core.perimeter.projection import project, resolve_tokens
from digline.core.perimeter.redaction import Disclosure, redact, run_to_json
from digline.core.refusals import Refusal
from digline.core.usage import Usage
from digline.core.verdicts import Score, Verdict

__all__ = [
    "ALL_KINDS",
    "CONVERSATION_ONLY",
    "F1",
    "ITALIAN_PII",
    "JUDGE_OUTPUT_LABEL",
    "STRUCTURED_ONLY",
    "TEXT_ONLY",
    "TEXT_OR_CONVERSATION",
    "TEXT_OR_STRUCTURED",
    "Accuracy",
    "Affix",
    "Artifact",
    "AssertionBase",
    "CaseResult",
    "ClaimReply",
    "ConfigValue",
    "Contains",
    "CostBudget",
    "Disclosure",
    "Equals",
    "EvaluatorInputs",
    "Faithfulness",
    "FromAutoevals",
    "IsJson",
    "JsonSchema",
    "JudgeAbstained",
    "JudgeReply",
    "LatencyBudget",
    "Length",
    "Levenshtein",
    "LlmRubric",
    "MatchesReference",
    "Message",
    "NotContains",
    "Output",
    "OutputKind",
    "PiiAbsent",
    "PiiPattern",
    "Precision",
    "Recall",
    "Refusal",
    "Regex",
    "Repeated",
    "Run",
    "Says",
    "Score",
    "SystemConfig",
    "ToolCalledWith",
    "ToolsCalled",
    "Usage",
    "Verdict",
    "at_precision",
    "compare",
    "config_hash",
    "diff",
    "headline",
    "key_of",
    "meets",
    "project",
    "redact",
    "resolve_tokens",
    "run_from_json",
    "run_to_json",
    "suite_deltas",
    "within",
]
