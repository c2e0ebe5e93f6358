name: mixkit gate
description: Fail the job if a trainer would not read the mixture that was asked for, or would read eval data.
inputs:
  arm:
    description: The arm's folder, or its name in mixkit.toml.
    required: true
  junit:
    description: Where to write the JUnit report.
    default: gate.xml
runs:
  using: composite
  steps:
    - shell: bash # an earlier report must not outlive an install that fails
      env:
        JUNIT: ${{ inputs.junit }}
      run: if grep -qs '^<testsuites name="mixkit verify"' -- "$JUNIT"; then rm -- "$JUNIT"; fi
    - shell: bash
      run: python -m pip install --quiet "$GITHUB_ACTION_PATH/.."
    - shell: bash
      env: # through the environment, so that an input is never run as shell code
        ARM: ${{ inputs.arm }}
        JUNIT: ${{ inputs.junit }}
      run: mixkit verify --github --junit "$JUNIT" -- "$ARM"
