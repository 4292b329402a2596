terraform {
  required_version = ">= 1.0"
}
module "m" {
  source = "./m"
}
