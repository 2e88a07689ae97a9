"""A gate's result for a terminal, a pull request or a list of tests."""
