module "m" {
  source = "../m"
}

provider "github" {}

provider "obscure" {}
