"""`digline demo`: a made-up bank, whose two suites are taken round the loop as real ones are."""
