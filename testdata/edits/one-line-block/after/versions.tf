terraform {
  required_providers {
    random = { version = "~> 2.0, 2.3.0" }
    null = {
      source  = "hashicorp/null"
      version = "2.1.2"
    }
  }
}
