terraform {
  required_providers {
    demo = {
      source  = "example.test/acme/demo"
      version = ">= 0.9"
    }
  }
}
