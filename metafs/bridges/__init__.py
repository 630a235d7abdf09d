"""Adapters to and from other optimisation libraries."""
