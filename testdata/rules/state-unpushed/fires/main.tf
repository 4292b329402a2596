resource "terraform_data" "db" {}

resource "terraform_data" "queue" {}
