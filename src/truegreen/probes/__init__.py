"""Code that runs in the project's interpreter or test runner, on the standard library alone."""
