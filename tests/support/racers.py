"""What the processes of a race run."""

from digline.core.refusals import Conflict
from digline.host.baselines.approval import promote
from digline.store.name_table import minting


def promote_when_released(arguments):
    stored, key, replacing, start = arguments
    start.wait(60)
    try:
        return promote(stored, key, replacing=replacing, rules=None, by="racer").key
    except Conflict:
        return None


def mint_all(arguments):
    stored, start = arguments
    start.wait(60)
    with minting(stored) as mint:
        return [mint.table_id, *(mint("case", f"case {n}") for n in range(50))]
