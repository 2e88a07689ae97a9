"""Keeping a suite's cases in the store, and reviewing the answers to them."""
