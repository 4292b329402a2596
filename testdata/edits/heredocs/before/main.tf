output "last" {
  value = map("script", false ? "" : <<EOT
echo hi
EOT
  )
}

output "first" {
  value = map("script", <<EOT
echo hi
EOT
  , "name", "x")
}

output "over_lines" {
  value = map("script", false ?
    "" : <<EOT
echo hi
EOT
  , "name", "x")
}

output "inside" {
  value = <<-EOT
    a   = ${jsonencode(map("a", 1))}
  EOT
}
