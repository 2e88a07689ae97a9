from concurrent.futures import ThreadPoolExecutor

import pytest

from digline.store.base.watching import watched, watching
from digline.store.cache.memory import remembered


@pytest.fixture
def reads():
    return []


@pytest.fixture
def recall(reads):
    def read(file):
        with watching(patiently=True):  # or a file that was just written would not be trusted
            return remembered(file, lambda: reads.append(file.name) or watched(file).read_bytes()[:3])

    return read


def sized(file, megabytes):
    with file.open("wb") as opened:
        opened.truncate(megabytes * 2**20)
    return file


def test_a_file_is_read_once_by_many_and_again_when_it_is_replaced(tmp_path, reads, recall):
    file, replacement = tmp_path / "run", tmp_path / "new"
    file.write_text("old")
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(recall, [file] * 50)) == {b"old"}
    replacement.write_text("new")
    replacement.replace(file)
    assert (recall(file), reads) == (b"new", ["run", "run"])


def test_a_value_depends_on_all_that_its_parts_read(tmp_path, recall):
    (file := tmp_path / "run").write_text("old")
    recall(file)
    assert remembered(tmp_path, lambda: recall(file)) == b"old"
    file.write_text("newer")
    assert remembered(tmp_path, lambda: recall(file)) == b"new"


def test_room_is_bounded_but_the_last_is_kept_whatever_its_size(tmp_path, reads, recall):
    small, huge, other = (
        sized(tmp_path / "small", 1),
        sized(tmp_path / "huge", 99),
        sized(tmp_path / "other", 99),
    )
    for file in (huge, small, huge, small, other, huge):
        recall(file)
    assert reads == ["huge", "small", "other", "huge"]
