provider "null" {
  # Tested with this release only.
  version = "2.1.2" # 3.x breaks us
  alias   = "a"
}

provider "random" {
  version = "~> 2.0" // see the changelog
}

provider "template" { version = "2.2.0" }
