resource "null_resource" "configure" {
  provisioner "salt-masterless" {
    local_state_tree = "salt"
  }
}
