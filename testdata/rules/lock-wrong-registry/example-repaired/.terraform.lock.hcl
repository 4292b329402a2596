# This file is maintained automatically by "terraform init".
# Manual edits may be lost in future updates.

provider "registry.opentofu.org/acme/demo" {
  version = "1.0.0"
}
