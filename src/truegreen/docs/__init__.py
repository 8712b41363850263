"""The docs gate: replay the curl recipes in a project's pages, and check their other claims."""
