"""Lists the commands, with what `--help` and the manual say of each. It imports nothing slow."""

from typing import NamedTuple


class Command(NamedTuple):
    """A command. Its module in this package has `add_arguments(parser)`, and `run(flags)` for the exit code."""

    question: str
    """The user's question, under which `fairness --help` lists it."""
    purpose: str
    example: str
    """The flags of an example, in lines. The tests run it in a folder in which the demo has run."""
    refused: tuple[str, ...] = ()
    """Inherited settings that it refuses. Their flags are not listed, but are parsed so that the error can say why."""


_GAP, _CAUSE, _BETTER = "Is there a gap between groups?", "Why, and where?", "Is there a better model?"
_NAMES, _RESULTS = "Does a name change what a text model says?", "What did earlier runs find?"
_LOANS = "--table demo/loans.parquet --response defaulted --event 1"

COMMANDS = {
    "demo": Command(_GAP, "Assess a made-up loan table with a planted bias, into demo/result.", "--no-mlflow"),
    "assess": Command(
        _GAP,
        "Measure how a model's predictions differ between groups.",
        f"""{_LOANS}
        --predicted-variables p_default --cutoff 0.3 --favorable non_event
        --sensitive-variable region --output results/loans""",
    ),
    "explain": Command(
        _CAUSE,
        "Find what accounts for a gap, and which features stand in for a group.",
        """--table demo/loans.parquet --target defaulted --event 1
        --favorable non_event --sensitive-variable region
        --features income --features debt_ratio --output results/explain""",
    ),
    "slices": Command(
        _CAUSE,
        "Search for the slices of a table in which a model is worst.",
        f"""{_LOANS}
        --predicted-variables p_default --cutoff 0.3
        --features age --features channel --output results/slices""",
    ),
    "compare-models": Command(
        _BETTER,
        "Test whether a challenger is fairer than the champion, on the same rows.",
        f"""{_LOANS}
        --model 'champion: {{predicted_variables: p_default, cutoff: 0.3}}'
        --model 'challenger: {{model_table: demo/model.joblib, cutoff: 0.35}}'
        --favorable non_event --sensitive-variable region""",
        refused=("group_probabilities",),
    ),
    "mitigate": Command(
        _BETTER,
        "Search for a less discriminatory alternative to a model.",
        f"""{_LOANS}
        --model-table demo/model.joblib --cutoff 0.3 --favorable non_event
        --sensitive-variable region --output results/mitigate""",
        refused=("group_probabilities", "decision", "favorable_decision", "top_within"),
    ),
    "counterfactual": Command(
        _NAMES,
        "Test whether a name changes a moderation model's verdict.",
        """--suite en --label NEGATIVE --output results/names
        --classifier hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english""",
    ),
    "augment": Command(
        _NAMES,
        "Write a training table with the names swapped or masked.",
        """--table train.parquet --text message --suite en
        --augmented-table augmented.parquet""",
    ),
    "fill-mask": Command(
        _NAMES,
        "Probe what a masked language model associates with a subject.",
        "--model google-bert/bert-base-uncased --probe gender",
    ),
    "compare": Command(_RESULTS, "Show how the figures changed between runs.", "demo/result results/loans"),
    "verdict": Command(_RESULTS, "Show a saved result's checks, and exit as its run did.", "demo/result"),
    "log": Command(_RESULTS, "Log a saved result to MLflow.", "demo/result --experiment loans"),
}


def example_of(name: str) -> str:
    """Returns a command's example as it is typed in a shell."""
    return f"fairness {name} " + " \\\n  ".join(line.strip() for line in COMMANDS[name].example.splitlines())


def overview() -> str:
    """Returns the text of `fairness --help`."""
    questions: dict[str, str] = {}
    for name, command in COMMANDS.items():
        questions[command.question] = (
            f"{questions.get(command.question, command.question)}\n  {name:<16}{command.purpose}"
        )
    usage, more = "usage: fairness COMMAND [flags]", "fairness COMMAND --help shows an example and lists the flags."
    return "\n\n".join([usage, "Audit models for bias.", *questions.values(), more])
