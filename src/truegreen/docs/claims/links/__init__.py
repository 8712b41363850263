"""Checking that relative links lead to a file, and their fragments to a place in it."""
