# Each kind of spacing, indentation and alignment. This comment ends in spaces.  
locals {
  a           = 1                          # one
  longer_name = "two  ${f(1, 2)}  $${ x }" // two
  é           = [1, 2, 3, ]

  empty  = {}
  object = { a = 1, "b" : 2 }
  over_lines = {
    k           = 1
    "other key" = -1
    "é"         = 1e-3
    nested = [{
      a = 1
      },
      {
        b = 2
      }
    ]
  }
  minus        = a - 1 - -b * (-c)
  index        = a[0].b[*].c.0[1].*.d
  call         = f(a...)
  loop         = [for k, v in [1] : v if v >= 0 && v != 2]
  grouped      = { for k, v in m : k => v... }
  choice       = a ? b : c
  joined       = "${a}${b}%{if c}d%{~else~}e%{endif}${ { a = 1 }.a}"
  text         = <<-EOT
     kept   = ${g({ a = 1 })}   # as it is
     EOT
  after_text   = 1 /* block */
  /* lead */ c = 2
  # alone
  d = merge(tomap({
    a = 1
    }), b, # why
  c)
  e = f(true ? "" : <<EOT
x
EOT
  )
}
variable "a" { default = 1 } # first
variable "longer" {}         # second
