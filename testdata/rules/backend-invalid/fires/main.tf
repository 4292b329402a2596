terraform {
  backend "s3" {
    bucket = "states"
    key    = "app.tfstate"

    assume_role {
      role_arn = "arn:aws:iam::123456789012:role/states"
    }
  }
}

data "terraform_remote_state" "slashes" {
  backend = "s3"
  config = {
    bucket     = "states"
    key        = "a//b"
    kms_key_id = ""
  }
}

data "terraform_remote_state" "store" {
  backend = "s3"
  config = {
    bucket           = "states"
    key              = "a"
    endpoints        = { s3 = "https://objects.example.test" }
    force_path_style = true
    use_path_style   = true
  }
}
