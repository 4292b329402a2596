locals {
  motd = templatefile("motd.tpl", { team = "ops" })
}

output "motd" {
  value = local.motd
}
