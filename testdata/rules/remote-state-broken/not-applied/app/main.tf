data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
}

output "subnet" {
  value = data.terraform_remote_state.network.outputs.zone
}
