terraform {
  backend "local" {
    path = "../shared.tfstate"
  }
}

resource "terraform_data" "db" {}
