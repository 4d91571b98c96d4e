"""Keeping outputs from replacing pages, inputs or one another."""
