"""Implements `fairness verdict`, which shows a saved result's checks and exits as its run did."""

from datetime import UTC, datetime

from fairness.cli.flags import Parser
from fairness.core.wording import quoted
from fairness.errors import InputError, OutsideError


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s DIR [flags]"
    parser.add_argument("folder", metavar="DIR", help="A folder or URI that --output or fairness.save wrote.")
    parser.add_argument(
        "--since",
        metavar="TIME",
        help="Exit 1 if the result's run began before this time, such as 2026-03-01T02:00. In UTC unless it says.",
    )


def run(flags: dict[str, object]) -> int:
    """Prints the checks and returns their exit code. Raises if the result is too old, or was not fully published."""
    since = None if flags["since"] is None else _parse_time(str(flags["since"]))

    from fairness.cli.publishing import exit_code
    from fairness.publish.folder import open_store, pending_steps
    from fairness.publish.terminal import print_line, print_verdict

    store = open_store(str(flags["folder"]))
    result = store.read()
    date = result.provenance["date"]
    if since and _parse_time(date) < since:
        raise OutsideError(f"{store} holds the result of {date}. No run since {since.isoformat()} has saved one there.")
    print_line(f"{result._layout.title}, run at {date}")
    print_verdict(result)
    if result.verdict is None:
        print_line("The run had no checks.")
    if steps := set(pending_steps(store).values()):
        fix = "Log it with `fairness log`" if steps == {"mlflow"} else "Run the job again"
        raise OutsideError(f"The run saved its result, but did not get it to {' or '.join(sorted(steps))}. {fix}.")
    return exit_code(result)


def _parse_time(text: str) -> datetime:
    """Returns an ISO time in whole seconds, as a result's date has them, and in UTC unless it names a zone."""
    try:
        moment = datetime.fromisoformat(text).replace(microsecond=0)
    except ValueError:
        raise InputError(f"since is {quoted(text)}, and should be a time such as 2026-03-01T02:00.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
