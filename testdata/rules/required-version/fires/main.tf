terraform {
  required_version = "~> 0.12.0"
}
terraform {
  backend "s3" {
  }
}
