"""Regression testing for LLM applications whose test data may not leave its owner."""
