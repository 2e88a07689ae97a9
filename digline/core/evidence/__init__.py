"""Whether a fall is larger than resampling alone produces."""
