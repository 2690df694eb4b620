"""Picks the command, and turns its failures into one message and an exit code."""

import io
import logging
import sys
import traceback
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from fairness.cli.commands import COMMANDS, overview
from fairness.cli.process import ending_on_ctrl_c, report_interrupt, tolerating_closed_pipes
from fairness.cli.quick_start import take_over_process
from fairness.core.redaction import redact_text
from fairness.core.wording import for_terminal, quoted, suggestion
from fairness.errors import InputError, OutsideError
from fairness.version import VERSION

_OUTSIDE_FAILED, _BAD_INPUT = 1, 2


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command that the arguments name, by default those of the process, and returns its exit code.

    A failure becomes one line on standard error.
    """
    # A character that the terminal's encoding lacks must not end a run whose work is done.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors in ("strict", "surrogateescape"):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Notebooks and test runners replace the streams, and the process is then theirs to manage.
    hosted = (sys.stdout, sys.stderr) != (sys.__stdout__, sys.__stderr__)
    if arguments is None and not hosted:
        take_over_process()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    with nullcontext() if hosted else tolerating_closed_pipes():
        try:
            with nullcontext() if hosted else ending_on_ctrl_c():
                return _run(arguments)
        except KeyboardInterrupt:
            return report_interrupt()
        except Exception as error:
            if "--debug" in arguments:
                print(redact_text(traceback.format_exc()), file=sys.stderr)
            expected = isinstance(error, InputError | OutsideError | OSError)
            message = str(error) if expected else f"{type(error).__name__}: {error} (--debug shows where)"
            print(f"Error: {for_terminal(redact_text(message))}", file=sys.stderr)
            return _BAD_INPUT if isinstance(error, InputError) else _OUTSIDE_FAILED


def _run(arguments: list[str]) -> int:
    """Parses the flags of the command that the first argument names, runs it, and returns its exit code."""
    name = arguments[0] if arguments else "--help"
    if name in ("-h", "--help", "--version"):
        print(VERSION if name == "--version" else overview())
        return 0
    if name not in COMMANDS:
        raise InputError(f"{quoted(name)} is not a command.{suggestion(name, COMMANDS)} See fairness --help.")
    # Imported here, where Ctrl-C is handled, because pydantic and rich take a moment to load.
    from fairness.cli.flags import Parser
    from fairness.cli.progress import DebugHandler, logging_to

    command = import_module(f"fairness.cli.{name.replace('-', '_')}")
    parser = Parser(name)
    debug_help = "Show the steps, the SQL, Spark's warnings and tracebacks."
    parser.add_argument("--debug", action="store_true", help=debug_help)
    command.add_arguments(parser)
    flags = parser.parse_strictly(arguments[1:])
    with logging_to(DebugHandler(logging.DEBUG)) if flags.pop("debug") else nullcontext():
        return int(command.run(flags))
