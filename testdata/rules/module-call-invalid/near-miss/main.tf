provider "aws" {
  region = "eu-west-1"
}

module "network" {
  source     = "./network"
  count      = 1
  depends_on = []

  providers = {
    aws      = aws
    aws.peer = aws
  }
}

module "registry" {
  source  = "network/vpc/aws"
  version = "1.0.0"
}
