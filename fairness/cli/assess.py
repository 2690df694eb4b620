"""Implements `fairness assess`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fairness.audits.assess.settings import AssessSettings
from fairness.cli.destination import Destination
from fairness.cli.flags import Parser
from fairness.cli.job import add_job_flags
from fairness.cli.table_job import run_table_job, table_job_settings
from fairness.core.wording import for_terminal
from fairness.errors import InputError
from fairness.scoring.settings import is_sas_file
from fairness.storage.text_files import MAX_JOB_BYTES, check_file_size, read_text
from fairness.storage.yaml_files import read_job_file

if TYPE_CHECKING:
    from fairness.audits.assess.interface import StartSpark
    from fairness.core.result import Result
    from fairness.sas.proc_cas.formats import Format


def add_arguments(parser: Parser) -> None:
    add_job_flags(parser, AssessSettings, "what to assess", "A YAML job file, or a .sas file with an assessBias call.")


def run(flags: dict[str, object]) -> int:
    formats: list[Format] = []
    return assess(*table_job_settings(AssessSettings, flags, lambda path: _read_config(path, flags, formats)), formats)


def _read_config(path: str, flags: dict[str, object], formats: list["Format"]) -> dict[str, object]:
    """Returns a job file's settings, and adds the formats of a SAS call to `formats`."""
    if not is_sas_file(path):
        return read_job_file(path)
    from fairness.sas.proc_cas.call import read_call

    check_file_size(path, MAX_JOB_BYTES, "a job file")
    program = read_text(path)
    try:
        call = read_call(program, flags)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for note in call.notes:
        print(for_terminal(f"{path}: {note}"), flush=True)
    formats += call.formats
    return call.settings


def assess(settings: AssessSettings, destination: Destination, formats: Sequence["Format"] = ()) -> int:
    """Assesses and publishes, and returns the exit code. `formats` are those of a SAS call's sensitive variables."""

    def audit(start: "StartSpark") -> "Result":
        from fairness.audits.assess.run import run_assessment

        result = run_assessment(settings, start=start)
        for each in formats:
            each.refuse_merging(result.tables["group_metrics"][["variable", "level"]].dropna().itertuples(index=False))
        return result

    return run_table_job(audit, settings, destination)
