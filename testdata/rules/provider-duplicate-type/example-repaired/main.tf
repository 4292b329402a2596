terraform {
  required_providers {
    github = {
      source = "integrations/github"
    }
  }
}

module "teams" {
  source = "./teams"
}
