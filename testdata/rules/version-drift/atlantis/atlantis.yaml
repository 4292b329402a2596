version: 3
projects:
  - dir: app
    terraform_version: v1.5.7
  - dir: tofu
    terraform_distribution: opentofu
    terraform_version: "1.8.1"
  - dir: app/below
