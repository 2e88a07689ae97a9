"""What each role is given by the server."""
