name: terraform-doctor
description: Fails a pull request that breaks a Terraform or OpenTofu upgrade, with annotations and a summary
branding:
  icon: activity
  color: purple

inputs:
  args:
    description: More arguments for `terraform-doctor scan`, such as `--target 1.15 --online`. Quotes work as in a shell.
    default: ""
  changed-since:
    description: >-
      Check only the roots that the changes since this commit can affect. For the `pull_request` event the default is
      the base branch, which needs a checkout with `fetch-depth: 0`. The empty string checks every root.
    default: ${{ github.event_name == 'pull_request' && format('origin/{0}', github.base_ref) || '' }}
  working-directory:
    description: The folder in which the scan runs.
    default: .
  version:
    description: The release to install, such as `0.2.0`. The default is that of the action itself.
    default: ""
  sha256:
    description: The checksum that the archive must have. The default is the one in the release's `SHA256SUMS`.
    default: ""
  releases-url:
    description: Where the releases are, each in a folder such as `v0.2.0`. The default is the action's own repository.
    default: ""

runs:
  using: composite
  steps:
    - name: Install terraform-doctor
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
        RELEASES_URL: ${{ inputs.releases-url }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - name: Scan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/scan.sh"
      env:
        ARGS: ${{ inputs.args }}
        CHANGED_SINCE: ${{ inputs.changed-since }}
