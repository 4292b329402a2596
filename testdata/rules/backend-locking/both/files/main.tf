terraform {
  required_version = ">= 1.10"
}
terraform {
  backend "s3" {}
}
