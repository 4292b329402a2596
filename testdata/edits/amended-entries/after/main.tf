provider "null" {
}

provider "random" {
}

provider "template" {
}
