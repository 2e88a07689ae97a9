"""Other tools' result files. Each reader turns bytes into `Results`, and `scoring` makes verdicts of them."""
