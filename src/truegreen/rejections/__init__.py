"""The rejections gate: catalogue every error site, and prove each against a reference."""
