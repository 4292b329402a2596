provider "example.test/acme/demo" {
  version     = "v1.0"
  constraints = ">=1"
}
