"""Copies of the studies that released versions saved, and ways to look into them and to damage them."""

import json
import shutil
import sqlite3
import struct
import zlib
from contextlib import closing
from pathlib import Path

RELEASED = Path(__file__).parents[1] / "study" / "released"


def copy_of(name, folder):
    return Path(shutil.copy(RELEASED / f"{name}.melgui", folder))


def said_of(name):
    """What the release said of a study when it saved it."""
    return json.loads((RELEASED / f"{name}.json").read_text(encoding="utf-8"))


def sql(path, statement, *parameters):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement, parameters).fetchall()


def tamper(path, statement, *parameters):
    for (trigger,) in sql(path, "SELECT name FROM sqlite_master WHERE type = 'trigger'"):
        sql(path, f"DROP TRIGGER {trigger}")
    sql(path, statement, *parameters)


def format_of(path):
    return sql(path, "PRAGMA user_version")[0][0]


def saved_snapshot(path):
    """The fields of a snapshot in format 1, as JSON."""
    data = zlib.decompress(sql(path, "SELECT snapshot FROM study")[0][0])
    return json.loads(data[8 : 8 + struct.unpack_from("<Q", data)[0]])[0]["class"][1]


def saved_items(path, name):
    return [item["class"][1] for item in saved_snapshot(path)[name]["tuple"]]


def packed(content, *buffers):
    """JSON and buffers, laid out as in format 1."""
    head = json.dumps([content, list(map(len, buffers))]).encode()
    return b"".join([struct.pack("<Q", len(head)), head, *buffers])


def rewrite_snapshot(path, **fields):
    snapshot = packed({"class": ["Study", saved_snapshot(path) | fields]})
    sql(path, "UPDATE study SET revision = revision + 1, snapshot = ?", zlib.compress(snapshot))


def standings(study):
    return study.reports()[["specimen", "standing"]].to_numpy().tolist()


def to_amend(study):
    return sorted(case for case, standing in standings(study) if standing == "Data have changed: amend it")
