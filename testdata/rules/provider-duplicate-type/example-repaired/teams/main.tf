resource "github_team" "ops" {
  name = "ops"
}
