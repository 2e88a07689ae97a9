"""Cases kept in a file."""

from collections import Counter
from pathlib import Path

from digline.core.cases import Calibration, Case
from digline.core.outputs import Message, parse_json
from digline.core.refusals import Refusal
from digline.core.wording import say
from digline.run.declared import as_table, build, located
from digline.run.text_files import read_text


def load_cases(path: str | Path) -> list[Case]:
    """Read a JSON list with one object for each case."""
    text = read_text(Path(path))
    with located(str(path)):
        try:
            rows = parse_json(text, object_pairs_hook=_without_repeats)
        except Refusal:
            raise
        except (ValueError, RecursionError) as error:
            raise Refusal(say("This is not valid JSON."), cause=str(error)) from None
        if not isinstance(rows, list):
            raise Refusal(say("A list of cases is expected here."), say('Write it as [{{"id": "a"}}].'))
        return [_case(number, row) for number, row in enumerate(rows, start=1)]


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    table = dict(pairs)
    if len(table) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise Refusal(say("The key {key} is written twice in one object.", key=repeated))
    return table


def _case(number: int, row: object) -> Case:
    with located(f"#{number}"):
        table = as_table(row)
        if table.get("calibration") is not None:
            table["calibration"] = build(Calibration, table["calibration"])
        turns = table.get("expected")
        if isinstance(turns, list) and all(
            isinstance(t, dict) and t.keys() == {"role", "content"} for t in turns
        ):
            table["expected"] = [build(Message, turn) for turn in turns]
        return build(Case, table)
