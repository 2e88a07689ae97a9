"""A suite's cases with every version, and the reviews of their answers."""
