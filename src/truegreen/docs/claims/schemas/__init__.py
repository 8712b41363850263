"""Holding each example's request and response to the OpenAPI description."""
