mock_provider "null" {}

run "a" {
  assert {
    condition     = issensitive(terraform_data.a)
    error_message = "Only `terraform test` evaluates this."
  }
}
