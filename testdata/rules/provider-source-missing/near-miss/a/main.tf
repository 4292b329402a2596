terraform {
  required_providers {
    datadog = {
      source = "DataDog/datadog"
    }
  }
}
resource "null_resource" "a" {}
