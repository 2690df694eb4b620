"""`fairness log`."""

from typing import Any

from fairness.cli.destination import Tracking
from fairness.cli.flags import Parser, add_flags


def add_arguments(parser: Parser) -> None:
    parser.add_argument("folder", metavar="DIR", help="A folder that --output or fairness.save wrote.")
    add_flags(parser, Tracking, "where the result goes")


def run(flags: dict[str, Any], debug: bool) -> int:
    from fairness.cli.publishing import log
    from fairness.publish.folder import load

    folder = flags.pop("folder")
    log(load(folder), Tracking.parse(flags), folder)
    return 0
