output "motd" {
  value = templatefile("motd.tpl", { team = "ops" })
}
