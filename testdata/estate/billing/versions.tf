terraform {
  required_version = "~> 0.14.0"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 4.67"
    }
  }

  backend "s3" {
    bucket         = "acme-states"
    key            = "billing.tfstate"
    dynamodb_table = "locks"
  }
}
