"""Finding a stored run, and holding it against the baseline."""

from collections.abc import Iterator
from contextlib import contextmanager

from digline.core.document.run import Run
from digline.core.gate.judgement import Judgement
from digline.core.gate.opaque_ids import is_opaque_id, opaque_id
from digline.core.phrases import say
from digline.core.policy import NO_OVERRIDES, Overrides
from digline.core.refusals import Conflict, NotFound, Refusal, Unreadable
from digline.host.runs.latest import require_meant
from digline.store.base.layout import StoredSuite, no_such_run
from digline.store.baselines.baseline import judge_stored, read_baseline, read_judgement
from digline.store.erasure.guards import consistent_read
from digline.store.index.summaries import Summaries
from digline.store.runs.documents import keys_with_trials, read_run, run_keys
from digline.store.runs.journal_area import unfinished_keys
from digline.store.runs.pruned import newest_pruned

LATEST = "latest"


def judge_run(
    stored: StoredSuite, reference: str, overrides: Overrides = NO_OVERRIDES, *, needs_baseline: bool = False
) -> Judgement:
    """Judge a stored run against the present baseline, or alone if there is none."""
    with consistent_read(stored):
        key = key_to_gate(stored, reference)
        with _with_advice(reference, key):
            run = read_run(stored, key)  # the larger file first, while there is less in memory
        baseline = require_baseline(stored) if needs_baseline else read_baseline(stored)
        with _with_advice(reference, key):
            return judge_stored(stored, run, baseline, overrides=overrides)


def judge_in_its_day(stored: StoredSuite, key: str) -> Judgement:
    """Against the baseline and under the policy that there were then, if those are known."""
    if not (past := Summaries(stored).past_baseline_of(key)):
        return judge_run(stored, key)
    with consistent_read(stored):
        return read_judgement(stored, key, past.baseline(stored), past.policy)


def key_to_gate(stored: StoredSuite, reference: str) -> str:
    """As `find_key`, but `latest` is refused where the newest run may not be the one that is meant."""
    if reference == LATEST:
        keys, unfinished = run_keys(stored), unfinished_keys(stored)
        if unfinished[:1] <= keys[:1]:
            require_meant(stored, next(iter(keys), None))
    return find_key(stored, reference)


def find_run(stored: StoredSuite, reference: str) -> Run:
    key = find_key(stored, reference)
    with _with_advice(reference, key):
        return read_run(stored, key)


def find_key(stored: StoredSuite, reference: str) -> str:
    """Resolve a key, a prefix that only one key has, an opaque id, or `latest`. No document is read."""
    if reference == LATEST:
        return _latest(stored)
    keys = keys_with_trials(stored)
    if is_opaque_id(reference):
        reference = next((key for key in keys if opaque_id(key) == reference), reference)
    return expand(reference, keys)


def expand(prefix: str, keys: list[str]) -> str:
    matching = [prefix] if prefix in keys else [key for key in keys if prefix and key.startswith(prefix)]
    if not matching:
        raise no_such_run(prefix)
    if len(matching) > 1:
        raise Refusal(
            say("The keys of {n} runs start with {prefix}.", n=len(matching), prefix=prefix),
            say("See the stored runs with: digline list"),
        )
    return matching[0]


def require_baseline(stored: StoredSuite) -> Run:
    if (baseline := read_baseline(stored)) is None:
        raise NotFound(
            say("This suite has no baseline yet."),
            say("Approve a run with: digline promote --run latest --replacing none"),
        )
    return baseline


def _latest(stored: StoredSuite) -> str:
    """The newest run's key, refused if that run is unfinished or pruned.

    Never an older run in place of a newer one: a gate would pass on what it did not measure.
    """
    unfinished, keys = unfinished_keys(stored), run_keys(stored)
    if unfinished and unfinished[:1] > keys[:1]:
        raise Conflict(
            say("The newest run, {key}, has not finished.", key=unfinished[0]),
            say(
                "Wait for it, finish it with: digline run --resume, "
                "drop it with: digline delete --run {key}, or name another with --run KEY.",
                key=unfinished[0],
            ),
        )
    if (pruned := newest_pruned(stored)) and [pruned] > keys[:1]:
        raise NotFound(
            say("The newest run, {key}, was pruned.", key=pruned),
            say("Run the suite again, or name another with --run KEY."),
        )
    if not keys:
        raise NotFound(say("This suite has no run yet."), say("Start one with: digline run"))
    return keys[0]


@contextmanager
def _with_advice(reference: str, key: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as refusal:
        if reference != LATEST or key not in str(refusal.message):
            raise
        fix = say(
            "{fix} It is the newest run: you can also run the suite again, or name another with --run KEY.",
            fix=refusal.fix,
        )
        raise Unreadable(refusal.message, fix, cause=refusal.cause) from None
