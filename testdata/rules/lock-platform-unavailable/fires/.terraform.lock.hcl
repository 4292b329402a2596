# This file is maintained automatically by "terraform init".
# Manual edits may be lost in future updates.

provider "example.test/acme/demo" {
  version = "0.9.0"
  hashes = [
    "h1:a",
  ]
}
