"""Asking about a run or a case, commenting on it, and releasing a reply or a stand-in."""
