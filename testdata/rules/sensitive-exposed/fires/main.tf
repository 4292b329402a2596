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

output "key" {
  value = module.api.key
}

output "header" {
  value = module.api.header
}

output "settings" {
  value = local.settings
}

output "branch" {
  value = true ? "none" : var.token
}

resource "terraform_data" "each" {
  for_each = toset([var.token])
}
