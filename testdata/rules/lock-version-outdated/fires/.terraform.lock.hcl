provider "example.test/acme/demo" {
  version = "0.9.0"
  hashes = [
    "h1:Qn0cLrm7hZ8pXw2TtVb5yKJ1dUeA9sGf3oRiN6xEC4k=",
  ]
}
