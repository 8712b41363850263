"""Checking that a route named in a page, such as `GET /notes`, exists."""
