# Git says what is staged, deleted files too, so the hooks run for every commit. The files that pre-commit names count as
# changes as well, which makes `pre-commit run --all-files` check every root.
- id: terraform-doctor
  name: terraform-doctor
  description: Find what breaks a Terraform or OpenTofu upgrade, in the roots that a commit can affect
  entry: terraform-doctor scan --staged
  # With `rust`, pre-commit would leave out `--locked`. pip builds the wheel, from the versions in Cargo.lock.
  language: python
  files: &files '(\.(tf|tofu)(\.json)?|\.hcl(\.json)?|\.tfstate|\.(terraform|opentofu)-version|\.tool-versions|\.terraform-doctor\.toml)$'
  always_run: true
  require_serial: true
- id: terraform-doctor-system
  name: terraform-doctor
  description: The same, with a terraform-doctor that is already installed
  entry: terraform-doctor scan --staged
  language: system
  files: *files
  always_run: true
  require_serial: true
