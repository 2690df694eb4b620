"""Implements `fairness log`, which logs a saved result to MLflow and clears its pending mark."""

from fairness.cli.destination import Tracking, check_tracking
from fairness.cli.flags import Parser, add_flags
from fairness.core.wording import for_terminal
from fairness.errors import OutsideError


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s DIR [flags]"
    parser.add_argument("folder", metavar="DIR", help="A folder or URI that --output or fairness.save wrote.")
    add_flags(parser, Tracking)


def run(flags: dict[str, object]) -> int:
    """Logs the saved result, and deletes the marker files that say it has yet to reach MLflow."""
    from fairness.cli.publishing import log_and_report
    from fairness.publish.folder import open_store, pending_steps

    folder = str(flags.pop("folder"))
    tracking = Tracking.parse(flags)
    check_tracking(tracking)
    store = open_store(folder)
    marks = [mark for mark, step in pending_steps(store).items() if step == "mlflow"]
    log_and_report(store.read(), tracking, folder, files={})
    try:
        for mark in marks:
            store.remove(mark)
    except (OSError, OutsideError) as error:
        # Failing now would make a scheduler log the run twice.
        print(for_terminal(f"The folder still counts as not logged: {error}"))
    return 0
