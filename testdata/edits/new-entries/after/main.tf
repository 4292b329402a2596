provider "null" {
  alias = "a"
}

provider "random" {
}

provider "template" {}
