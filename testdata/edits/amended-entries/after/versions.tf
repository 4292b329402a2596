terraform {
  required_providers {
    null = {
      source = "hashicorp/null"
      # Why 2.1.2.
      # null
      version = ">= 2.0, 2.1.2" # the floor
    }
    random = {
      # random
      version = "~> 2.0, 2.3.0" # the major
    }
    /* Why
     2.2.0. */
    template = { source = "hashicorp/template", version = "2.2.0" } # template
  }
}
