"""Python and Go text to functions, constants and calls. No I/O."""
