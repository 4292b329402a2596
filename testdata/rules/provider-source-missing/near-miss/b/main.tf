provider "datadog" {}
