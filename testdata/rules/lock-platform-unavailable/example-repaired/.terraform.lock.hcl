provider "example.test/acme/demo" {
  version = "1.0.0"
  hashes = [
    "h1:3hbYjq2EaADDveokrgVnfoIoojMYnEd8FDmwSvd6jHU=",
    "h1:HgdF4RuHT/4PKRkMREHo2a/HjH19+6NiiG1I7GzzVSY=",
  ]
}
