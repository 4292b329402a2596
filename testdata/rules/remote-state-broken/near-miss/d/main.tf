data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
  count   = 0
}

output "subnet" {
  value = data.terraform_remote_state.network[*].outputs.subnet
}
