terraform {
  required_providers {
    helm2 = {
      source  = "hashicorp/helm2"
      version = ">= 2.0"
    }
  }
}
