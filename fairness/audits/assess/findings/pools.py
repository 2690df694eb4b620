"""The words of the findings on pooled levels."""

SENTENCES = {
    "pooled": "{subject} {pool:quoted} {note}.",
    "pool_lacks": "No row of {subject} has {level:quoted}, which the pool {pool:quoted} lists.{hint}",
}
