terraform {
  required_providers {
    helm = {
      source  = "hashicorp/helm"
      version = ">= 1.0"
    }
  }
}
module "m" {
  source = "./m"
}
module "n" {
  source = "./n"
}
