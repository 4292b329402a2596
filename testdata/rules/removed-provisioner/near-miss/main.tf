resource "null_resource" "a" {
  provisioner "remote-exec" {}
}
