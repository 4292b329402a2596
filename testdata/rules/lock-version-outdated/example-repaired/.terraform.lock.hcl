provider "example.test/acme/demo" {
  version     = "1.0.0"
  constraints = ">= 0.9.0"
  hashes = [
    "h1:3hbYjq2EaADDveokrgVnfoIoojMYnEd8FDmwSvd6jHU=",
  ]
}
