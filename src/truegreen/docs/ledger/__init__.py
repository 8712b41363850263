"""The xfail ledger: drift that is known and tracked."""
