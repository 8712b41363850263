"""JSON out of a model's reply, and the adapters that fetch one."""
