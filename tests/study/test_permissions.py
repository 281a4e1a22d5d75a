import os
import stat
import sys

import pytest
from melgui.study.store import Store
from melgui.study.study import Study

from melgui.study import recovery

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(autouse=True)
def modes_while_written(monkeypatch):
    """The modes of each new study's temporary file and journal, in the middle of a transaction."""
    modes = []
    write = Store._write

    def watch(store, database, study):
        database.execute("BEGIN IMMEDIATE")
        database.execute("UPDATE study SET revision = revision + 1")
        modes.append([mode(path) for path in store.path.parent.glob(".melgui-*")])
        database.execute("ROLLBACK")
        write(store, database, study)

    monkeypatch.setattr(Store, "_write", watch)
    earlier = os.umask(0o022)
    yield modes
    os.umask(earlier)


def test_an_unnamed_study_is_private_until_it_is_named(tmp_path, modes_while_written):
    unnamed = Store.create(recovery.unnamed_path(), Study())
    Store.create(tmp_path / "named.melgui", Study(), unnamed).close()
    unnamed.close()
    assert (mode(unnamed.path), mode(tmp_path / "named.melgui")) == (0o600, 0o644)
    assert modes_while_written == [[0o600, 0o600], [0o644, 0o644]]


@pytest.mark.parametrize("permissions", [0o600, 0o660])
def test_a_copy_keeps_the_permissions_of_its_original(permissions, melgui, tmp_path, modes_while_written):
    (tmp_path / "c.csv").write_text("Case,Breslow\nA1,1\n")
    melgui("read", "--clinical", tmp_path / "c.csv", "--save-study", tmp_path / "a.melgui")
    (tmp_path / "a.melgui").chmod(permissions)
    melgui("read", "--study", tmp_path / "a.melgui", "--save-study", tmp_path / "b.melgui")
    assert (mode(tmp_path / "b.melgui"), modes_while_written[-1]) == (permissions, [permissions, permissions])
