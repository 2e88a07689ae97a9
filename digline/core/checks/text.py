"""Checks on the wording of an answer. Their reasons never quote it: a baseline holds no answers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from digline.core.checks.base import BuiltInCheck
from digline.core.checks.patterns import matches_anything, require_pattern, search
from digline.core.checks.scripts import fold_case, word_counts
from digline.core.checks.wording import spaced_words, with_plain_amounts, without_markdown
from digline.core.limits import meets, within
from digline.core.outputs import TEXT_ONLY, EvaluatorInputs, OutputKind, nfc
from digline.core.phrases import say
from digline.core.validation import invalid, require_choice, require_count, require_text
from digline.core.verdicts import Verdict

_LIKE_A_FIELD = re.compile(r"[{$\s]*case\.(expected|must_say|must_not_say|also_accepted|vars\.\w+)[}\s]*")


@dataclass(frozen=True)
class Contains(BuiltInCheck):
    """A check that a text answer contains `needle`.

    The needle is plain text, and may be part of a longer word. Text is compared in Unicode NFC.

    >>> check = Contains("14 days", case_sensitive=False)
    >>> check(EvaluatorInputs("Refunds take 14 Days.")).status
    'pass'
    """

    needle: str
    case_sensitive: bool = True
    name: str = "contains"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = TEXT_ONLY

    def _validate(self) -> None:
        require_text(f"{type(self).__name__}.needle", self.needle)
        if _LIKE_A_FIELD.fullmatch(self.needle):
            fix = say("It would look for that very text. For each case's own, use says.")
            raise invalid(f"{type(self).__name__}.needle", self.needle, fix)

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        found = _folded(self.needle, self.case_sensitive) in _folded(inputs.output, self.case_sensitive)
        return self._binary(
            self._wanted(found), f"{self.needle!r} is {'in' if found else 'not in'} the answer"
        )

    def _wanted(self, found: bool) -> bool:
        return found


@dataclass(frozen=True)
class NotContains(Contains):
    """A check that a text answer does not contain `needle`. It matches as `Contains` does.

    >>> check = NotContains("guaranteed", case_sensitive=False)
    >>> check(EvaluatorInputs("Guaranteed returns of 5%.")).status
    'fail'
    """

    name: str = "not_contains"

    def _wanted(self, found: bool) -> bool:
        return not found


@dataclass(frozen=True)
class Says(BuiltInCheck):
    """A check that a text answer has every phrase of the case's `must_say`, and none of its `must_not_say`.

    Phrases are found as whole words, whatever their case, accents, apostrophes, spacing and Markdown.
    A case with neither list uses `expected`, or any of `also_accepted`, as its phrase. With none of these
    the verdict is an error.
    An answer that is one of `also_accepted`, word for word, always passes.

    >>> Says()(EvaluatorInputs("It takes 14  Days.", must_say=["14 days"], must_not_say=["free"])).status
    'pass'
    >>> Says()(EvaluatorInputs("It takes 114 days.", expected="14 days")).status
    'fail'
    """

    name: str = "says"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = TEXT_ONLY

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        answer = _said(str(inputs.output))
        wanted, banned = _phrases(inputs.must_say), _phrases(inputs.must_not_say)

        def has(phrase: str) -> bool:
            """One of signs alone, such as `**`, may be the Markdown itself."""
            text = answer if any(map(str.isalnum, phrase)) else spaced_words(str(inputs.output))
            return phrase in text or (
                (alike := with_plain_amounts(phrase)) != phrase and alike in with_plain_amounts(text)
            )

        if not (wanted or banned):
            if not (right := _phrases(inputs.right_answers)):
                return self._error("the case has no phrases, and no expected text")
            found = any(map(has, right))
            return self._binary(found, f"the answer {'says' if found else 'does not say'} what is expected")
        missing, said = len(wanted) - sum(map(has, wanted)), sum(map(has, banned))
        if not (missing or said):
            return self._binary(True, "the answer says what it must, and nothing that it must not")
        if answer in map(_said, (each for each in inputs.also_accepted if isinstance(each, str))):
            return self._binary(True, "the answer is one that was accepted")
        faults = [f"lacks {missing} of {len(wanted)} required phrases"] * bool(missing)
        faults += [f"has {said} of {len(banned)} forbidden phrases"] * bool(said)
        return self._binary(
            False, f"the answer {' and '.join(faults)}", {"missing": missing, "forbidden": said}
        )


@dataclass(frozen=True)
class Affix(BuiltInCheck):
    """A check that a text answer starts with `affix`, or with `at="end"`, that it ends with it.

    Whitespace is not trimmed, so a final newline counts. The default name is `starts_with` or `ends_with`.

    >>> Affix("Dear")(EvaluatorInputs("Dear Anna, your card is on its way.")).status
    'pass'
    >>> Affix("?", at="end")(EvaluatorInputs("Your card is on its way.")).status
    'fail'
    """

    affix: str
    at: Literal["start", "end"] = "start"
    case_sensitive: bool = True
    name: str = ""
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = TEXT_ONLY

    def _validate(self) -> None:
        require_text("Affix.affix", self.affix)
        require_choice("Affix.at", self.at, ("start", "end"))
        object.__setattr__(self, "name", self.name or f"{self.at}s_with")

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        text, affix = (_folded(part, self.case_sensitive) for part in (inputs.output, self.affix))
        found = text.startswith(affix) if self.at == "start" else text.endswith(affix)
        verb = f"{self.at}s" if found else f"does not {self.at}"
        return self._binary(found, f"the answer {verb} with {self.affix!r}")


@dataclass(frozen=True)
class Regex(BuiltInCheck):
    r"""A check that a regular expression matches somewhere in a text answer.

    Anchor `pattern` to match the whole answer, and write flags inline, as in `(?i)`. A search that takes
    more than 2 seconds makes the verdict an error.

    >>> Regex(r"\bORD-\d{5}\b")(EvaluatorInputs("Your order is ORD-20417.")).status
    'pass'
    """

    pattern: str
    name: str = "regex"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = TEXT_ONLY

    def _validate(self) -> None:
        require_pattern("Regex.pattern", self.pattern)
        if matches_anything(self.pattern):
            raise invalid(
                "Regex.pattern", self.pattern, say("It matches any answer, so the check cannot fail.")
            )

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        found = search(self.pattern, inputs.output)
        return self._binary(found, f"the answer {'matches' if found else 'does not match'} {self.pattern!r}")


@dataclass(frozen=True)
class Length(BuiltInCheck):
    """A check that the length of a text answer is within bounds, in characters or in words.

    Give `minimum`, `maximum` or both. They are inclusive. Words are separated by whitespace. In a script
    without spaces, such as Chinese or Thai, the verdict is an error if it depends on where the words end.

    >>> verdict = Length(maximum=5, unit="words")(EvaluatorInputs("Your new card is on its way."))
    >>> verdict.status, verdict.reason
    ('fail', '7 words (maximum 5)')
    """

    minimum: int | None = None
    maximum: int | None = None
    unit: Literal["characters", "words"] = "characters"
    name: str = "length"
    threshold: float = 1.0
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = TEXT_ONLY

    def _validate(self) -> None:
        require_choice("Length.unit", self.unit, ("characters", "words"))
        if not self.minimum and self.maximum is None:
            raise invalid("Length", self.minimum, say("Give a minimum above 0, a maximum or both."))
        if self.minimum is not None:
            require_count("Length.minimum", self.minimum)
        if self.maximum is not None:
            require_count("Length.maximum", self.maximum, least=self.minimum or 0)

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        text = nfc(inputs.output)
        length, most = word_counts(text) if self.unit == "words" else (len(text), len(text))
        bounds = {"minimum": self.minimum, "maximum": self.maximum}
        declared = {name: bound for name, bound in bounds.items() if bound is not None}
        minimum, maximum = declared.get("minimum", 0), declared.get("maximum", most)
        ok = meets(length, minimum) and within(most, maximum)
        if not ok and meets(most, minimum) and within(length, maximum):
            return self._error("the answer's script has no spaces between words: count characters instead")
        counted = f"{length} to {most}" if most > length else length
        limits = ", ".join(f"{name} {bound}" for name, bound in declared.items())
        metadata = {"length": length, "unit": self.unit, **declared}
        return self._binary(ok, f"{counted} {self.unit} ({limits})", metadata)


@dataclass(frozen=True)
class Levenshtein(BuiltInCheck):
    """A check that a text answer is close to the case's `expected` text, by edit distance.

    The score is 1 - distance / the longer length, in characters. It is the best of those for `expected` and
    for each of `also_accepted`. If none of them is text, the verdict is an error.

    >>> verdict = Levenshtein(threshold=0.8)(EvaluatorInputs("14 days.", expected="14 days"))
    >>> verdict.status, verdict.score.score
    ('pass', 0.875)
    """

    name: str = "levenshtein"
    threshold: float = 0.9
    tolerance: float = 0.0
    accepts: frozenset[OutputKind] = TEXT_ONLY

    def _score(self, inputs: EvaluatorInputs) -> Verdict:
        from rapidfuzz.distance.Levenshtein import distance

        if not (right := [nfc(each) for each in inputs.right_answers if isinstance(each, str)]):
            return self._error("the case has no expected text")
        answer = nfc(inputs.output)
        measured = ((distance(answer, each), max(len(answer), len(each))) for each in right)
        edits, length = min(measured, key=lambda pair: pair[0] / (pair[1] or 1))
        reason = f"{edits} of {length} characters differ from the expected answer"
        return self._graded(1 - edits / (length or 1), reason, {"distance": edits, "length": length})


def _folded(text: object, case_sensitive: bool) -> str:
    return nfc(text) if case_sensitive else fold_case(text)


def _said(text: str) -> str:
    return spaced_words(without_markdown(text))


def _phrases(texts: Iterable[object]) -> list[str]:
    """Tokenise phrases, without a final full stop: the answer's sentence may go on."""
    phrases = (text.strip().removesuffix(".") or text for text in texts if isinstance(text, str))
    return [spaced for phrase in phrases if (spaced := _said(phrase)).strip()]
