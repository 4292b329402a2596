terraform {
  required_providers {
    demo = {
      source = "acme/demo"
    }
  }
}
