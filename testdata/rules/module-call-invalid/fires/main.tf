module "bare" {
  source = "network"
  cidr   = "10.0.0.0/16"
}

module "gone" {
  source = "./gone"
}

module "versioned" {
  source  = "./network"
  version = "1.0.0"
  cdir    = "10.0.0.0/16"
}

module "legacy" {
  source = "./legacy"
  count  = 1

  providers = {
    aws    = aws
    random = null
  }
}

import {
  to = module.other.random_id.a
  id = "a"
}
