terraform {
  required_providers {
    demo = {
      source = "example.test/acme/demo"
    }
  }
}
module "m" {
  source = "./m"
}
