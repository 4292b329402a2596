provider "null" {
  # Why 2.1.2.
  version = "2.1.2" # null
}

provider "random" {
  version = "2.3.0" # random
}

provider "template" {
  /* Why
     2.2.0. */
  version = "2.2.0" # template
}
