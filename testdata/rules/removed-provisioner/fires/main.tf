resource "null_resource" "a" {
  provisioner "chef" {}
}
