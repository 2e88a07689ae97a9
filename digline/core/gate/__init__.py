"""The verdict on a run. It is worked out here, once, and every surface only words it."""
