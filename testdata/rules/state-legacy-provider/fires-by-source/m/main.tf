terraform {
  required_providers {
    demo = {
      source = "other/demo"
    }
  }
}
