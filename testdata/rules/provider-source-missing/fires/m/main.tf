terraform {
  required_providers {
    datadog = "~> 2.0"
  }
}

resource "openstack_networking_network_v2" "a" {}
