"""Where a Result goes: a folder, MLflow, the terminal."""
