# This file is maintained automatically by "terraform init".
# Manual edits may be lost in future updates.

provider "registry.terraform.io/acme/demo" {
  version = "1.0.0"
  hashes = [
    "h1:3hbYjq2EaADDveokrgVnfoIoojMYnEd8FDmwSvd6jHU=",
  ]
}
