name: truegreen
description: Replay the docs' HTTP examples, verify a worktree, or check a catalogue of rejections.
branding:
  icon: check-circle
  color: green
inputs:
  args:
    description: The command and its options, quoted as for a shell. Nothing in them is expanded.
    default: docs
  working-directory:
    description: A folder of the project.
    default: .
  github-token:
    description: For reading the issues that debts name.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        # The project's code keeps the interpreter that the job has set up.
        update-environment: false
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_PYTHON: ${{ steps.python.outputs.python-path }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        TRUEGREEN_ARGS: ${{ inputs.args }}
      run: |
        tools=$RUNNER_TEMP/truegreen
        export UV_TOOL_DIR=$tools/installed UV_TOOL_BIN_DIR=$tools/bin
        if [ ! -x "$tools/bin/truegreen" ]; then
          "$ACTION_PYTHON" -m pip install --quiet --target "$tools/uv" uv
          "$tools/uv/bin/uv" tool install --quiet --python "$ACTION_PYTHON" "$GITHUB_ACTION_PATH"
        fi
        "$ACTION_PYTHON" -c '
        import os, shlex, sys
        os.execv(sys.argv[1], ["truegreen", *shlex.split(os.environ["TRUEGREEN_ARGS"]), "--format", "github"])
        ' "$tools/bin/truegreen"
