terraform {
  required_providers {
    demo = {
      source = "registry.terraform.io/acme/demo"
    }
  }
}
