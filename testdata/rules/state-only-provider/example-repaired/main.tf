resource "null_resource" "deploy" {}
