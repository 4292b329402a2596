data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }

  defaults = { subnet = null }
}

output "subnet" {
  value = data.terraform_remote_state.network.outputs.subnet
}
