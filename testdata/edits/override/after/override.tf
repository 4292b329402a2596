terraform {
  required_providers {
    datadog = {
      source  = "datadog/datadog"
      version = "~> 2.0"
    }
  }
}
