"""Kills and races, many times over."""
