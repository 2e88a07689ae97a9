"""`digline init`, and the suite that it writes."""
