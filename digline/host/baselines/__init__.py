"""What people decide about a run: to make it the baseline, or not."""
