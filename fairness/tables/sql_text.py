"""Puts any text into Spark SQL as a value."""


def literal(text: str) -> str:
    """As bytes, since a session's settings decide what a backslash or a `${` between quotes means."""
    return f"string(X'{text.encode().hex()}')"
