"""Statuses and events. Which way a code points is read from words, or asked: never guessed from its order."""

import re

from melgui.importers.clinical.headers import REMARK
from melgui.importers.clinical.values import Parsed, as_typed
from melgui.importers.questions import Question
from melgui.importers.reading import Reading
from melgui.importers.table import Column
from melgui.importers.text import folded, squashed
from melgui.importers.words import word_for, yes_or_no
from melgui.records.endpoints import ALIVE, DEAD, DEAD_OF_MELANOMA, DEAD_OF_OTHER, ENDPOINT_TITLES
from melgui.records.fields import AS_RECORDED, Field

MOST_STATUSES = 30
YES_IS_EVENT = re.compile(
    r"(?!.*free$)(?!.*status$).*(event|dead|died|death|deceased|recurre|relapse).*|deathstatus|os|dss|mss|rfs|dfs"
)
YES_IS_NO_EVENT = re.compile(r".*censored|alive|living|survived")
ABOUT_DEATH = re.compile(r"^os|overall|vital|dead|died|death|deceased|alive|living|survived")


def _direction(column: Column) -> bool | None:
    """What yes or 1 means under this header: an event, no event, or it does not say."""
    key = squashed(REMARK.sub("", folded(column.title))).removesuffix("yn")
    if "alive" in key and "dead" in key:
        return None
    return False if YES_IS_NO_EVENT.fullmatch(key) else True if YES_IS_EVENT.fullmatch(key) else None


def _word(field: Field, text: str, direction: bool | None, of_death: bool) -> str | None:
    """One of the status vocabulary's words."""
    if field.name != "status" and (word := word_for(field.name, text)):
        return "event" if word == "yes" else "censored"
    flag = yes_or_no(text)
    if flag is not None and direction is None and field.name != "status" and not text[0].isdigit():
        direction = True
    word = (
        word_for("status", text) if flag is None or direction is None else "event" if flag == direction else "censored"
    )
    if field.name == "status":
        return {"event": DEAD, "censored": ALIVE}.get(word or "", word) if of_death else word
    if field.name == "recurrence":
        return word if word in ("event", "censored") else None
    return {DEAD: "event", DEAD_OF_MELANOMA: "event", DEAD_OF_OTHER: "censored", ALIVE: "censored"}.get(
        word or "", word
    )


def status_words(column: Column, field: Field) -> list[str | None] | None:
    """Each distinct text's meaning, or None where the column has to be asked about."""
    direction = _direction(column)
    of_death = bool(ABOUT_DEATH.search(squashed(column.title)))
    texts = zip(column.folded, column.present, strict=True)
    words = [_word(field, text, direction, of_death) if present else None for text, present in texts]
    unread = [code for code, word in enumerate(words) if word is None and column.present[code]]
    # A 2 among the 1s may be the other half of a 1/2 coding, or a second kind of event.
    coded = any(re.fullmatch(r"\d([.,]0)?", column.folded[code]) for code in unread) and not any(
        text[:1].isalpha() for text in column.values
    )
    return None if coded or column.share(unread) > 0.25 else words


def parse_status(reading: Reading, column: Column, field: Field) -> Parsed:
    if column.title.endswith(AS_RECORDED):
        return Parsed({field.name: as_typed(column)})
    words = status_words(column, field)
    keys = [re.sub(r"[.,]0$", "", text) for text in column.folded]
    given = {folded(reply) for reply in reading.answers.replies_to("event", column.header)}
    values = dict(
        sorted((key, text) for key, text, present in zip(keys, column.texts, column.present, strict=True) if present)
    )
    # One answer for a file is about its status, unless another column has only the 0 and 1 that it picks from.
    if (
        field.name != "status"
        and "status" in reading.roles.values()
        and f"event:{column.header}" not in reading.answers.replies
    ):
        given = given if given == {"1"} and set(values) <= {"0", "1"} else set()
    answered = bool(given) and (
        given <= set(values)
        or (all(reply.isdigit() for reply in given) and (len(values) < 2 or bool(given & set(values))))
    )
    if words is None or (
        given and field.name == "status" and (answered or not all(reply.isdigit() for reply in given))
    ):
        text = f"Which status in column {column.label} is the event?"
        reading.record(
            Question(
                "event",
                text,
                {key: shown.removesuffix(".0") for key, shown in values.items()},
                column.header,
                several=True,
            ),
            answered,
        )
        events = [key in given if present else None for key, present in zip(keys, column.present, strict=True)]
        return _as_answered(reading, column, field, events, words)
    faults = {
        code: "is not a status that MelGUI knows"
        for code, word in enumerate(words)
        if word is None and column.present[code]
    }
    if field.name != "status":
        columns = {field.name: [word and word == "event" for word in words]}
        if field.name == "melanoma_death":
            # A registry that gives no cause for a group of patients does so for the living too.
            columns["cause_unknown"] = [text == "not applicable" or None for text in column.folded]
        return Parsed(columns, faults)
    if "event" in words or set(words) <= {"censored", None}:
        return Parsed({"recorded_event": [word and word not in ("censored", ALIVE) for word in words]}, faults)
    return Parsed({"status": [ALIVE if word == "censored" else word for word in words]}, faults)


def _as_answered(
    reading: Reading, column: Column, field: Field, events: list[bool | None], words: list[str | None] | None
) -> Parsed:
    if field.name != "status":
        return Parsed({field.name: events})
    about = "overall" if words is None and ABOUT_DEATH.search(squashed(column.title)) else "recorded"
    choices = {**ENDPOINT_TITLES, "recorded": "Leave it unnamed"}
    del choices["recurrence"]  # it is read from the same column as recurrence-free survival
    meaning = reading.assume(Question("event-is", "Which endpoint is that event for?", choices, column.header), about)
    if meaning == "overall":
        return Parsed({"status": [None if event is None else DEAD if event else ALIVE for event in events]})
    target = {"melanoma-specific": "melanoma_death", "recurrence-free": "recurrence"}.get(meaning, "recorded_event")
    typed = [text and re.sub(r"[.,]0$", "", text) for text in as_typed(column)]
    return Parsed({"status": words or typed, target: events})
