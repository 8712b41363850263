- id: truegreen-docs
  name: truegreen docs
  description: Replay the docs' curl recipes against the app, and check their other claims.
  entry: truegreen docs
  language: python
  # A change to the app can make any page false.
  pass_filenames: false
  always_run: true

- id: truegreen-rejections
  name: truegreen rejections check
  description: Check that every error site is in the catalogue, and that its triggers reach it.
  entry: truegreen rejections check
  language: python
  pass_filenames: false
  always_run: true

- id: truegreen-verify
  name: truegreen verify
  description: Verify the worktree, or at pre-push the pushed commit, unless a fresh green is on record.
  entry: truegreen verify --if-stale --allow-dirty
  language: python
  pass_filenames: false
  always_run: true
