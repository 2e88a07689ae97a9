"""`digline demo`: a made-up bank, and five releases of its support assistant."""
