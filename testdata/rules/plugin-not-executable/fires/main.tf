terraform {
  required_providers {
    demo = {
      source = "example.test/acme/demo"
    }
  }
}
terraform {
  backend "remote" {
  }
}
