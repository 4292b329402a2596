data "cloudinit_config" "web" {
  part {
    content = file("web.yaml")
  }
}

resource "aws_launch_template" "web" {
  user_data = data.cloudinit_config.web.rendered
}
