data "template_file" "motd" {
  template = file("motd.tpl")
  vars     = { team = "ops" }
}

output "motd" {
  value = data.template_file.motd.rendered
}
