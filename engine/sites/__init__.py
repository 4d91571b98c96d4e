"""Comparing whole sites by compression distance, after Pechnikov."""
