"""The commands that look after a study: verify, backup, recover and purge."""

from argparse import Namespace

from melgui.app import upkeep
from melgui.app.upkeep_results import backup_result, faults_result, purge_result, recovery_result, verified_result
from melgui.cli.outputs import print_result, terminal_progress
from melgui.cli.pipeline import opened
from melgui.errors import InputError
from melgui.store.errors import MAX_FAULTS_NAMED, Damaged, FailedVerification


def verify(options: Namespace) -> None:
    """Check a study. A script that asks for JSON gets the faults as a table too."""
    with upkeep.database_at(options.study) as database:
        try:
            contents = upkeep.verify(database, terminal_progress())
        except Damaged as error:
            faults = error.faults if isinstance(error, FailedVerification) else [error.part]
            if options.json or len(faults) > MAX_FAULTS_NAMED:
                print_result(faults_result(database.name, faults), options)
            raise
    print_result(verified_result(database.name, contents), options)


def backup(options: Namespace) -> None:
    """Write a verified copy of a study."""
    with upkeep.database_at(options.study) as database:
        contents = upkeep.backup(database, options.target, terminal_progress())
    print_result(backup_result(str(options.target), contents), options)


def recover(options: Namespace) -> None:
    """Save all that is sound of a study, and list the rest."""
    with upkeep.database_at(options.study) as database:
        recovery = upkeep.recover(database, options.target, terminal_progress())
    print_result(recovery_result(str(options.target), recovery), options)


def purge(options: Namespace) -> None:
    """Erase a removed file's data, and list or delete the backups that hold them."""
    with opened(options.study) as study:
        outcome = study.purge(options.file, options.reason, options.delete_backups)
    advice = "To delete the backups that hold the data, give the same command again with --delete-backups."
    print_result(purge_result(outcome, advice if outcome.backups and not options.delete_backups else ""), options)
    if options.delete_backups and outcome.backups:
        raise InputError(
            f"The file was purged, but {outcome.backups[0]} could not be deleted and still holds its data."
        )
