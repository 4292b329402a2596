data "template_file" "a" {}

data "template_cloudinit_config" "b" {}
