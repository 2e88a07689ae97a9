from concurrent.futures import ThreadPoolExecutor

from digline.store.base.locks import is_running
from digline.store.runs import journal
from tests.support.builders import HASH, day


def test_those_who_ask_whether_a_run_is_alive_do_not_take_each_other_for_it(stored):
    header = journal.Header(1, day(1), HASH, "", "", None, {})
    with journal.holding(stored, header.key):
        journal.begin(stored, header)
    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(lambda _: is_running(stored, header.key), range(100)))
