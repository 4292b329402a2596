terraform {
  backend "s3" {
    bucket = "states"
    key    = "app.tfstate"

    assume_role = {
      role_arn = "arn:aws:iam::123456789012:role/states"
    }
  }
}

data "terraform_remote_state" "aws" {
  backend = "s3"
  config = {
    bucket     = "states"
    key        = "a/${var.stage}/b"
    kms_key_id = "alias/states"
    endpoints  = { s3 = "https://s3.eu-west-1.amazonaws.com" }
  }
}

data "terraform_remote_state" "hcp" {
  backend = "remote"
  config = {
    organization = "example"
  }
}
