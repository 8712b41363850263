"""The rejections gate: finds the errors that a program returns where its reference does not."""
