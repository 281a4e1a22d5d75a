"""The study's one row, which holds the head of its history."""

from typing import Any

from sqlalchemy import Connection, Row, select

from melgui.store.rows import damaged, intact, update_row
from melgui.store.schema import study

STUDY_ID = 1


def read_head(connection: Connection) -> Row:
    """Return the study's row."""
    row = connection.execute(select(study)).first()
    if row is None:
        raise damaged(connection, "the table “study” is empty")
    return intact(connection, study, row)


def update_head(connection: Connection, **values: Any) -> None:
    """Change some columns of the study's row."""
    update_row(connection, study, STUDY_ID, **values)
