resource "helm_release" "web" {
  name  = "web"
  chart = "./chart"

  set {
    name  = "replicas"
    value = 2
  }
}
