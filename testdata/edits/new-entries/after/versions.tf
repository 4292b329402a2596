terraform {
  required_providers {
    null = {
      source = "hashicorp/null"
      # Tested with this release only.
      version = "2.1.2" # 3.x breaks us
    }
    random = {
      source  = "hashicorp/random"
      version = "~> 2.0" // see the changelog
    }
    template = {
      source  = "hashicorp/template"
      version = "2.2.0"
    }
  }
}
