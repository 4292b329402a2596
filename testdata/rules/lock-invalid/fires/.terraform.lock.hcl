# This file is maintained automatically by "terraform init".
# Manual edits may be lost in future updates.

provider "Example.test/acme/demo" {
  version     = "v1.0"
  constraints = ">=1"
  hashes = [
    "h1:a",
  ]
}

provider "example.test/acme/demo" {
  version = "1.0.0"
  hashes = [
    "h1:b",
  ]
}
