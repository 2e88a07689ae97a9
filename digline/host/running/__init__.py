"""Making a run: calling the target, and going on after an interruption."""
