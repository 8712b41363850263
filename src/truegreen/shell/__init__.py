"""Shell text to commands and words, as bash reads them. No I/O."""
