from concurrent.futures import ThreadPoolExecutor

import pytest

from digline.host.access.memory_cache import cached_for


@pytest.fixture
def reads():
    return []


@pytest.fixture
def recall(reads):
    return lambda file: cached_for(file, [file], lambda: reads.append(file.name) or file.read_bytes()[:3])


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


def test_room_is_bounded_but_the_last_is_kept_whatever_its_size(tmp_path, reads, recall):
    small, huge = sized(tmp_path / "small", 1), sized(tmp_path / "huge", 41)
    for file in (small, huge, huge, small):
        recall(file)
    assert reads == ["small", "huge", "small"]
