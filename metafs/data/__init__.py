"""Reads data files as they come, and accounts for everything that was set aside."""
