terraform {
  required_providers {
    template = {
      source = "cloudposse/template"
    }
  }
}
