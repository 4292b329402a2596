terraform {
  backend "s3" {
    bucket               = "my-states"
    key                  = "terraform.tfstate"
    workspace_key_prefix = "search"
  }
}
