import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from filelock import BaseFileLock
from melgui.study.history import Redo, Undo, apply_changes
from melgui.study.store import Store
from melgui.study.study import Entry, Study

from melgui.errors import InputError
from melgui.importers.typed import typed_correction
from melgui.progress import Progress
from melgui.records.corrections import Correction
from melgui.study.changes import AddBatch
from melgui.study.decisions import Correct
from tests.helpers import batch


def corrected(study, age):
    return apply_changes(study, [Correct(("A", "age", 0), typed_correction(study.records, "age", str(age), "typo"))])


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a #1 é?.melgui"
    Store.create(path, apply_changes(Study(), [AddBatch(batch("clinical", "case,age\nA,50\n"))])).close()
    return path


def opened(path, **options):
    return Store.open(path, Progress(), **options)


def test_undo_redo_and_the_trail_outlive_the_session(path):
    store, study = opened(path)
    store.save(apply_changes(corrected(study, 51), [Undo()]))
    store.close()
    _, study = opened(path, to_change=False)
    assert study.records.cases["age"].item() == 50
    assert apply_changes(study, [Redo()]).records.cases["age"].item() == 51
    assert [(entry.old, entry.new, entry.reason) for entry in study.audit[1:]] == [
        ("50", "51", "typo"),
        ("51", "50", ""),
    ]
    assert not apply_changes(study, [Undo()]).records.batches
    assert study.records.batches[0].source.data == b"case,age\nA,50\n"


def test_the_trail_is_append_only(path):
    database = sqlite3.connect(path)
    for statement in ("DELETE FROM audit", "UPDATE audit SET who = 'x'", "DELETE FROM parts"):
        with pytest.raises(sqlite3.IntegrityError):
            database.execute(statement)
    database.close()


def test_a_second_opener_only_reads(path):
    first, study = opened(path)
    second, _ = opened(path)
    with pytest.raises(InputError, match="open in another MelGUI"):
        second.save(corrected(study, 1))
    first.close()
    third, _ = opened(path)
    assert not third.read_only
    third.close()


def test_a_read_only_folder(path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(BaseFileLock, "acquire", refuse)
    store, study = opened(path)
    assert "cannot be written to" in store.read_only
    with pytest.raises(InputError, match="cannot be written to"):
        Store.create(path.with_name("b.melgui"), study, store)
    assert not path.with_name("b.melgui").exists()


def test_a_full_disk_loses_nothing(path):
    store, study = opened(path)
    rows = "".join(f"{random.Random(n).random()},1\n" for n in range(5000))
    larger = apply_changes(study, [AddBatch(batch("clinical", f"case,age\n{rows}"))])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 8192, limits[1]))
    try:
        with pytest.raises(InputError, match="Nothing was changed"):
            store.save(larger)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(opened(path, to_change=False)[1].records.cases) == 1
    store.save(larger)
    store.close()
    assert len(opened(path, to_change=False)[1].records.cases) == 5001


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"case,age\n" * 50, "not a MelGUI study"),
        (lambda data: b"", "not a MelGUI study"),
        (lambda data: data[:68] + b"\0\0\0\0" + data[72:], "not a MelGUI study"),
        (lambda data: data[:63] + b"\x63" + data[64:], "newer version"),
        (lambda data: data[: len(data) // 2], "damaged"),
    ],
)
def test_other_files_are_refused_and_untouched(path, spoil, message):
    path.write_bytes(data := spoil(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        opened(path)
    assert path.read_bytes() == data
    with pytest.raises(InputError, match="never written over"):
        Store.create(path, Study())


def kill_while_writing(path):
    """Run in a process of its own. Each writer is a fork, which says when a change is confirmed."""
    chance, confirmed, mid_write = random.Random(0), 0, 0
    for _ in range(200):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            store, study = opened(path)
            studies = [study]
            for number in range(len(study.audit), len(study.audit) + 12):
                corrections = {("A", "name", 0): Correction("", "", {"name": str(number)})}
                studies.append(
                    replace(
                        study,
                        records=replace(study.records, corrections=corrections),
                        audit=(*studies[-1].audit, Entry(str(number))),
                    )
                )
            os.write(writer, b"%9d" % len(study.audit))
            for each in studies[1:]:
                store.save(each)
                os.write(writer, b"%9d" % len(each.audit))
            signal.pause()
        os.close(writer)
        said = os.read(reader, 9)
        time.sleep(chance.uniform(0, 0.012))
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        confirmed = int((said + os.read(reader, 9999))[-9:])
        os.close(reader)
        mid_write += path.with_name(f"{path.name}-journal").exists()
        store, study = opened(path)
        assert not store.read_only
        assert len(study.audit) in (confirmed, confirmed + 1)
        assert [each.values["name"] for each in study.records.corrections.values()] == [
            entry.what for entry in study.audit[1:][-1:]
        ]
        store.close()
    print(mid_write)


def test_killed_at_200_random_moments(path):
    script = "import sys, pathlib, tests.study.test_store as t; t.kill_while_writing(pathlib.Path(sys.argv[1]))"
    ended = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert int(ended.stdout) > 20, "too few kills fell inside a transaction to show anything"
