"""The verify gate: build, vet, test and format a worktree, and record the verdict."""
