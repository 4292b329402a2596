terraform {
  required_providers {
    datadog = "~> 2.0"
  }
}
