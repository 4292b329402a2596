provider "random" {
}

provider "null" {
}

resource "null_resource" "a" {}
