"""A suite's cases, kept in the store with every version."""
