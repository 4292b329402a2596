terraform {
  required_providers {
    random = {
      source  = "hashicorp/random"
      version = "~> 2.3"
    }
  }
}

resource "random_id" "suffix" {
  count       = 0
  byte_length = 2
}
