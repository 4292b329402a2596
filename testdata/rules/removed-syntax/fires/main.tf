provider "aws" {
  version = "~> 3.0"
}

variable "zones" {
  type = "list"
}

resource "aws_instance" "a" {
  tags = map("Name", "a", "Zones", join(",", try(list(var.zones), [])))

  lifecycle {
    ignore_changes = ["*"]
  }

  provisioner "local-exec" {
    when    = destroy
    command = "notify ${var.zones[0]}"
  }
}
