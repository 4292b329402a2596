terraform {
  backend "local" {
    path = "states/main.json"
  }
}
