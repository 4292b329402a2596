terraform {
  required_providers {
    github = {
      source = "integrations/github"
    }
  }
}
module "m" {
  source = "./m"
}
