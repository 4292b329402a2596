terraform {
  required_providers {
    null = {
      source  = "hashicorp/null"
      version = ">= 2.0" # the floor
    }
    random   = "~> 2.0" # the major
    template = { source = "hashicorp/template" }
  }
}
