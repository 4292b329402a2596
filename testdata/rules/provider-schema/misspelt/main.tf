resource "helm_release" "web" {
  name      = "web"
  namespce  = "web"
}

output "state" {
  value = helm_release.web.statuss
}
