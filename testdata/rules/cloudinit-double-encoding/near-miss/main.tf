data "cloudinit_config" "web" {
  gzip          = false
  base64_encode = false

  part {
    content = "x"
  }
}

locals {
  document = data.cloudinit_config.web.rendered
}

resource "vsphere_virtual_machine" "web" {
  vapp {
    properties = {
      user-data = base64encode(local.document)
    }
  }
}
