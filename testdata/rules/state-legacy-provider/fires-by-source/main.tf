terraform {
  required_providers {
    demo = {
      source = "acme/demo"
    }
  }
}
module "m" {
  source = "./m"
}
