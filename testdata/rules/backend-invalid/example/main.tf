terraform {
  backend "s3" {
    bucket = "states"
    key    = "app.tfstate"

    assume_role {
      role_arn = "arn:aws:iam::123456789012:role/states"
    }
  }
}
