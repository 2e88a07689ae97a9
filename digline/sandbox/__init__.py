"""Running a command within limits, and confined by bubblewrap. Nothing here knows of suites."""
