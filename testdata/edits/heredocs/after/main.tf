output "last" {
  value = tomap({ "script" = false ? "" : <<EOT
echo hi
EOT
  })
}

output "first" {
  value = tomap({ "script" = <<EOT
echo hi
EOT
  "name" = "x" })
}

output "over_lines" {
  value = tomap({ "script" = (false ?
    "" : <<EOT
echo hi
EOT
  ), "name" = "x" })
}

output "inside" {
  value = <<-EOT
    a   = ${jsonencode(tomap({ "a" = 1 }))}
  EOT
}
