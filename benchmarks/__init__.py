"""What is too slow for the tests: `python -m benchmarks.speed` and `python -m benchmarks.soak`."""
