"""The logs that Inspect writes, as `.eval` or `.json`."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from digline.core.cases import Response
from digline.core.ceilings import CASES
from digline.core.document.parts import CaseNote, ConfigValue
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.core.usage import Usage
from digline.core.validation import is_number
from digline.imports.archives import Archive
from digline.imports.inspect_schema import Eval, EvalLog, ModelUsage, Sample
from digline.imports.results import CheckResult, ImportedSample, Results, amount, not_a_result_file, parse

_TOOL = "Inspect"
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def read_inspect(data: bytes) -> Results:
    log = _read_archive(Archive(data, _TOOL)) if data.startswith(b"PK") else parse(data, EvalLog, _TOOL)
    planned = log.eval.dataset.sample_ids
    if not log.samples:
        raise Refusal(say("This log has no samples."), say("Run the task again, without --no-log-samples."))
    if log.status != "success" and planned is None:
        raise Refusal(say("This log is unfinished."), say("Finish it with: inspect eval-retry"))
    if log.invalidated and not any(sample.invalidation for sample in log.samples):
        raise Refusal(
            say("This log is marked as invalidated, and does not say in which samples."),
            say("Finish it with: inspect eval-retry"),
        )
    found: dict[str, dict[int, Sample]] = defaultdict(dict, {str(id): {} for id in planned or []})
    for sample in log.samples:
        if found[str(sample.id)].setdefault(sample.epoch, sample) is not sample:
            raise Refusal(
                say("Two samples have the id {id}.", id=repr(str(sample.id))),
                say("Give each case an id of its own."),
            )
    CASES.require(len(found), say("The number of cases"), os.environ)
    checks = _checks(log)
    epochs = range(1, max(log.eval.config.epochs or 1, *(sample.epoch for sample in log.samples)) + 1)
    if len(epochs) > 1:
        _require_mean(log.eval.config.epochs_reducer or [])
    # Inspect leaves out of its metrics what it did not finish. Here that is an error.
    absent = ImportedSample([CheckResult(check, None, "the log ends before this sample") for check in checks])
    cases = {
        case_id: [_attempt(samples[n], checks, log.eval.model) if n in samples else absent for n in epochs]
        for case_id, samples in sorted(found.items())
    }
    notes = {str(s.id): CaseNote(expected=_expected(s.target)) for s in log.samples if s.target}
    about = {"source_id": log.eval.eval_id, "measured_at": log.eval.created}
    return Results(_TOOL, cases, notes, _config(log.eval, log.samples), about)


def _require_mean(reducers: list[str]) -> None:
    if reducers and "mean" not in (name.rpartition("/")[2] for name in reducers):
        raise Refusal(
            say("This log reduces its epochs with {names}, and digline takes their mean.", names=reducers),
            say("Run the task again, with mean among its reducers: --epochs-reducer mean"),
        )


def _checks(log: EvalLog) -> list[str]:
    samples = log.samples or []
    marks = [mark for sample in samples for mark in _marks(sample)]
    names = dict.fromkeys(mark.check for mark in marks)
    scored = {mark.check for mark in marks if mark.value is not None}
    # A scorer of several values that gives none has failed those, and is not one more check.
    checks = [n for n in names if n in scored or not any(other.startswith(f"{n}.") for other in names)]
    reported, declared = {scorer for sample in samples for scorer in sample.scores or {}}, list[str]()
    uses: Counter[str] = Counter()
    for scorer in log.eval.scorers or []:
        name = scorer.name.rpartition("/")[2]
        declared.append(f"{name}{uses[name] or ''}")  # as Inspect numbers a scorer that is used again
        uses[name] += 1
    silent = [name for name in declared if name not in reported] if len(reported) < len(declared) else []
    return [*checks, *silent] or ["answer"]


def _read_archive(archive: Archive) -> EvalLog:
    header = next((name for name in ("header.json", "_journal/start.json") if name in archive.names), None)
    if header is None:
        raise not_a_result_file(_TOOL, "the archive has no header.json")
    log = parse(archive.read(header), EvalLog, _TOOL)
    members = [name for name in archive.names if name.startswith("samples/") and name.endswith(".json")]
    log.samples = [parse(archive.read(name), Sample, _TOOL) for name in members]
    return log


def _config(run: Eval, samples: list[Sample]) -> dict[str, ConfigValue]:
    provider, _, model = run.model.partition("/") if "/" in run.model else ("", "", run.model)
    # Numbers only: the other settings can hold a system message or a header.
    config: dict[str, ConfigValue] = {k: v for k, v in run.model_generate_config.items() if is_number(v)}
    answered = {sample.output.model for sample in samples if sample.output and sample.output.choices}
    resolved = answered.pop().removeprefix(f"{provider}/") if len(answered) == 1 else ""
    named = {"provider": provider, "model": model, "resolved_model": resolved}
    return config | {key: value for key, value in named.items() if value}


def _attempt(sample: Sample, checks: list[str], model: str) -> ImportedSample:
    if sample.invalidation:
        reason = f"the sample was invalidated: {sample.invalidation.reason or 'no reason is given'}"
        return ImportedSample(
            [CheckResult(check, None, reason) for check in checks], _response(sample, model)
        )
    if sample.error:
        return ImportedSample(
            [CheckResult(check, None, sample.error.message) for check in checks], failed=True
        )
    marks = {mark.check: mark for mark in _marks(sample)}
    whole = [marks.get(check) or CheckResult(check, None, "the scorer gave no score") for check in checks]
    return ImportedSample(whole, _response(sample, model))


def _marks(sample: Sample) -> Iterator[CheckResult]:
    for scorer, score in (sample.scores or {}).items():
        values = dict(enumerate(score.value, start=1)) if isinstance(score.value, list) else score.value
        named = {f"{scorer}.{k}": v for k, v in values.items()} if isinstance(values, dict) else None
        for check, value in (named or {scorer: score.value}).items():
            number = _number(value)
            unscored = f"the scorer gave {value!r:.60}, which is no score" if number is None else None
            reason = unscored or sample.text_of(score.explanation or f"the scorer gave {value}")
            yield CheckResult(check, number, reason, judged=scorer.startswith("model_graded"))


def _number(value: object) -> float | None:
    if isinstance(value, str):
        value = _GRADES.get(value, _WORDS.get(value.lower(), value))
    try:
        number = float(value) if isinstance(value, str | int | float) else math.nan
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _response(sample: Sample, model: str) -> Response | None:
    if (output := sample.output) is None:
        return None
    answer = output.completion or (output.choices[0].message.content if output.choices else "")
    turns = sample.input if isinstance(sample.input, list) else []
    asked = "\n".join(f"{turn.role}: {sample.text_of(turn.content)}" for turn in turns)
    used = sample.model_usage.get(model)  # the other models there are graders
    seconds = amount(sample.working_time)
    return Response(
        sample.text_of(answer),
        sample.text_of(sample.input) if isinstance(sample.input, str) else asked,
        amount(used.total_cost) if used else None,
        None if seconds is None else amount(seconds * 1000),
        _usage(used) if used else None,
    )


def _usage(used: ModelUsage) -> Usage:
    cached = (used.input_tokens_cache_read or 0, used.input_tokens_cache_write or 0)
    return Usage(used.input_tokens, used.output_tokens, *cached, used.reasoning_tokens)


def _expected(target: str | list[str]) -> str:
    return target if isinstance(target, str) else "\n".join(target)
