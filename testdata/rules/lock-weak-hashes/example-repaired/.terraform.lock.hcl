# This file is maintained automatically by "terraform init".
# Manual edits may be lost in future updates.

provider "example.test/acme/demo" {
  version = "1.0.0"
  hashes = [
    "h1:HgdF4RuHT/4PKRkMREHo2a/HjH19+6NiiG1I7GzzVSY=",
    "zh:6399fb33634d3c7090258603773f07997e0736dceae7096977e8365e93a7a350",
    "zh:6e42b235a426c6ab149ad1b1f5ae3c0894409575c45d47698630034658cf0963",
  ]
}
