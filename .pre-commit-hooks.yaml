- id: terraform-doctor
  name: terraform-doctor
  description: Find what breaks a Terraform or OpenTofu upgrade
  entry: terraform-doctor scan
  language: rust
  files: '(\.(tf|tofu)(\.json)?|\.hcl|\.tfstate|\.(terraform|opentofu)-version|\.tool-versions|\.terraform-doctor\.toml)$'
  # A change in one module can break any root, so the whole repository is scanned.
  pass_filenames: false
- id: terraform-doctor-system
  name: terraform-doctor
  description: The same, with a terraform-doctor that is already installed
  entry: terraform-doctor scan
  language: system
  files: '(\.(tf|tofu)(\.json)?|\.hcl|\.tfstate|\.(terraform|opentofu)-version|\.tool-versions|\.terraform-doctor\.toml)$'
  pass_filenames: false
