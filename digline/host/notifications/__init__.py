"""Telling people by mail, chat or webhook what the activity log has recorded."""
