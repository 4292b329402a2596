variable "token" {
  default   = "abc"
  sensitive = true
}

module "api" {
  source = "./api"
  token  = var.token
}

locals {
  settings = { token = var.token, port = 443 }
}

resource "random_password" "maybe" {
  count  = 0
  length = 20
}

resource "terraform_data" "each" {
  for_each = { token = var.token }
}

output "port" {
  value = local.settings.port
}

output "revealed" {
  value = nonsensitive(var.token)
}

output "count" {
  value = length([var.token])
}

output "all" {
  value = random_password.maybe[*].result
}

output "first" {
  value = try(random_password.maybe[0].result, "")
}

output "branch" {
  value = false ? random_password.maybe[0].result : ""
}

output "marked" {
  value = var.token
}
