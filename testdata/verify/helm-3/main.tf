terraform {
  required_providers {
    helm = {
      source  = "hashicorp/helm"
      version = ">= 2.10"
    }
  }
}

provider "helm" {
  kubernetes {
    host = "http://127.0.0.1:9"
  }
}

resource "helm_release" "r" {
  name  = "r"
  chart = "./chart"

  set {
    name  = "a"
    value = "b"
  }
}
