"""The table in which a machine's workers keep their answers."""

import contextlib
import hashlib
import itertools
import os
import resource

import numpy as np

from tournament_worker.race.sharing.answers import KEY_BYTES, AnswerTable, answers_file

KEYS = [hashlib.sha256(bytes([n])).digest() for n in range(3)]
ANSWERS = np.array([[0.0, 0.0, 0.0], [-12.5, 1.25, -1.0], [30.0, 30.0, 7.0]])


@contextlib.contextmanager
def shared_file(workers=1):
    file = answers_file(workers)
    try:
        yield file
    finally:
        os.close(file)


def test_one_worker_finds_what_another_has_put_and_nothing_else():
    with shared_file() as file:
        one, other = AnswerTable(file), AnswerTable(file)
    assert not other.get(KEYS)[0].any()
    one.put(KEYS[:2], ANSWERS[:2])
    found, answers = other.get(KEYS)
    assert found.tolist() == [True, True, False]
    assert answers.tolist() == ANSWERS[:2].tolist()


def test_an_entry_that_two_workers_wrote_at_once_gives_no_wrong_answer():
    keys = [KEYS[0], KEYS[0][:4] + KEYS[1][4:]]  # They have one place.
    with shared_file() as file:
        table, entries = AnswerTable(file), []
        offset = int.from_bytes(keys[0][:8], "little") * KEY_BYTES % os.fstat(file).st_size
        for key, answer in zip(keys, ANSWERS[1:], strict=True):
            table.put([key], answer[None])
            entries.append(os.pread(file, KEY_BYTES, offset))
        for writers in itertools.product((0, 1), repeat=4):
            words = (entries[writer][8 * i : 8 * i + 8] for i, writer in enumerate(writers))
            os.pwrite(file, b"".join(words), offset)
            found, answers = table.get(keys)
            assert found.tolist() == [set(writers) == {0}, set(writers) == {1}]
            assert answers.tolist() == ANSWERS[1:][found].tolist()


def test_many_workers_do_not_make_the_table_large():
    with shared_file(workers=64) as file:
        assert os.fstat(file).st_size <= 300_000_000


def test_the_table_keeps_to_a_limit_on_the_size_of_files():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_001, limits[1]))
    try:
        with shared_file() as file:
            table = AnswerTable(file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    table.put(KEYS, ANSWERS)
    assert table.get(KEYS)[1].tolist() == ANSWERS.tolist()
