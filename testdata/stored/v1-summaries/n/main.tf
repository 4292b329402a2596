terraform {
  backend "s3" {}
}

module "m" {
  source = "example.test/acme/m/aws"
}
