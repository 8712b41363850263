"""The ledger: drift that is known and tracked, and so is an xfail and not red."""
