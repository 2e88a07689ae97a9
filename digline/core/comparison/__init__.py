"""Holding one run against another."""
