"""Speed, measured as ratios within one run. Start one with `python -m benchmarks.<name>`."""
