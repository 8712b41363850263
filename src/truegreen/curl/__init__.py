"""A curl command's words to the requests that curl 8 would send. No I/O."""
