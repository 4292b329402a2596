terraform {
  backend "s3" {
    bucket = "my-states"
    key    = "prod/terraform.tfstate"
    assume_role = {
      role_arn = "arn:aws:iam::123456789012:role/terraform"
    }
  }
}
