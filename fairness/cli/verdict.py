"""`fairness verdict`."""

from typing import Any

from fairness.cli.flags import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_argument("folder", metavar="DIR", help="A folder that --output or fairness.save wrote.")


def run(flags: dict[str, Any], debug: bool) -> int:
    from rich.console import Console

    from fairness.cli.publishing import exit_code
    from fairness.publish.folder import load
    from fairness.publish.terminal import print_verdict, say

    result, console = load(flags["folder"]), Console(highlight=False)
    say(console, f"{result._layout.title}, run at {result.provenance['date']}")
    print_verdict(result, console)
    if result.verdict is None:
        say(console, "The run had no checks.")
    return exit_code(result)
