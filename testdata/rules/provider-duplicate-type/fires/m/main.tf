resource "github_team" "a" {}
