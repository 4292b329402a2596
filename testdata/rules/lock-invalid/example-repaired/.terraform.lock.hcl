provider "example.test/acme/demo" {
  version     = "1.0.0"
  constraints = ">= 1.0.0"
}
