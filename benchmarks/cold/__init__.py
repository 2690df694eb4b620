"""Scripts that `cold_start` runs, each in a new process."""
