terraform {
  required_providers {
    aws = {
      source  = "acme/aws"
      version = "1.60.0"
    }
  }
}
