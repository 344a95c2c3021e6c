"""The review of a production register."""
