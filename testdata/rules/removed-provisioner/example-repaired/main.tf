resource "null_resource" "configure" {
  provisioner "file" {
    source      = "salt"
    destination = "/tmp/salt"
  }

  provisioner "remote-exec" {
    inline = ["sudo salt-call --local --file-root=/tmp/salt state.apply"]
  }
}
