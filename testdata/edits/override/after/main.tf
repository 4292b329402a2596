terraform {
  required_providers {
    datadog = "~> 1.0"
  }
}
