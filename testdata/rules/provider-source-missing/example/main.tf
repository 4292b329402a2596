resource "openstack_networking_network_v2" "main" {
  name = "main"
}
