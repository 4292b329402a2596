terraform {
  backend "local" {
    path = "app.tfstate"
  }
}

resource "terraform_data" "a" {}
