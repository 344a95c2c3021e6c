"""Answers as sheets and as printed reports."""
