"""Erasing a person from every area of a suite, and keeping readers and writers out of its way."""
