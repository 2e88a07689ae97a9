"""From a suite's file to its value. This is the only place where the house's code is imported."""
