"""Choosing the stored runs that measure one and the same system."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from digline.core.document.run import Run
from digline.core.phrases import say
from digline.core.refusals import Refusal, Unreadable
from digline.host.runs.lookup import LATEST
from digline.store.base.layout import StoredSuite
from digline.store.erasure.guards import consistent_read
from digline.store.runs.documents import read_run, run_keys


@dataclass(slots=True)
class Repeats:
    """`left_out` counts the runs met under the same rules that measured something else."""

    runs: list[Run] = field(default_factory=list)
    left_out: int = 0
    faults: list[Refusal] = field(default_factory=list)

    @property
    def commits(self) -> int:
        return len({run.git_commit for run in self.runs})


def repeats(
    stored: StoredSuite, find_run: Callable[[str], Run], references: Sequence[str], most: int
) -> Repeats:
    """Several references are taken as they are. One stands for the newest runs of its configuration."""
    with consistent_read(stored):
        named = {run.key: run for run in map(find_run, references or [LATEST])}
        if len({run.config_hash for run in named.values()}) > 1:
            raise Refusal(
                say("These runs were made under different rules."), say("Name runs of one configuration.")
            )
        if len(named) > 1:
            return Repeats([run.without_responses() for run in named.values()])
        return _like(stored, named.popitem()[1], most)


def _like(stored: StoredSuite, model: Run, most: int) -> Repeats:
    found, setup, asked = Repeats([model.without_responses()]), _setup(model), _questions(model)
    for key in run_keys(stored):
        if len(found.runs) >= most:
            break
        if key == model.key or not key.endswith(model.config_hash):
            continue
        try:
            run = read_run(stored, key)
        except Unreadable as refusal:
            found.faults.append(refusal)
            continue
        # A prompt that is no artifact shows only in what was asked, and a re-judged run repeats no call.
        same = [asked[case_id] == text for case_id, text in _questions(run).items() if case_id in asked]
        if (
            _setup(run) == setup
            and (any(same) or not same)
            and not run.rejudged_from
            and key != model.rejudged_from
        ):
            found.runs.append(run.without_responses())
        else:
            found.left_out += 1
    return found


def _setup(run: Run) -> object:
    files = {path: artifact.sha for path, artifact in run.artifacts.items()}
    return run.environment, run.target_config, run.judge_config, files


def _questions(run: Run) -> dict[str, str]:
    return {c.case_id: c.responses[0].input for c in run.results if c.responses and c.responses[0].input}
