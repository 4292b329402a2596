module "vpc" {
  source  = "acme/vpc/aws"
  version = "~> 1.0"
}
