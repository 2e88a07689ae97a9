"""Names and tokens: what is handed to the software house, reading it back, and erasing a person."""
