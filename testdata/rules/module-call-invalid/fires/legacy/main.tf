terraform {
  required_providers {
    random = {
      source                = "hashicorp/random"
      configuration_aliases = [random.second]
    }
  }
}

provider "aws" {
  region = "eu-west-1"
}
