"""The run document: its values, its stored form, and the older forms that still open."""
