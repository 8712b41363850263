"""`truegreen init`: a first config, from what the project holds."""
