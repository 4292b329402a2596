terraform {
  required_providers {
    github = {
      source = "integrations/github"
    }
  }
}

resource "github_team" "ops" {
  name = "ops"
}
