"""Reading an OpenAPI description, and validating values against its schemas."""
