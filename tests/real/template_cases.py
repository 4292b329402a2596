"""Forms of the template provider. Each case is a root in which `text` stands for what is rendered."""

from dataclasses import dataclass, field

from sandbox import Files


@dataclass(frozen=True)
class Case:
    code: str
    # The expression that the root's resource and output are given.
    text: str = "data.template_file.a.rendered"
    files: Files = field(default_factory=dict)
    # Part of the reason for which the block is left, if it is.
    left: str | None = None


def block(*lines: str, name: str = "a", kind: str = "template_file") -> str:
    body = "".join(f"  {line}\n" for line in lines)
    return f'data "{kind}" "{name}" {{\n{body}}}\n\n'


def from_file(template: str | bytes, variables: str = "{ x = 12 }", left: str | None = None, more: str = "") -> Case:
    code = block('template = file("${path.module}/a.tpl")', f"vars     = {variables}")
    return Case(more + code, files={"a.tpl": template}, left=left)


def inline(template: str, variables: str = "{ x = 12 }", left: str | None = None, more: str = "") -> Case:
    return Case(more + block(f"template = {template}", f"vars     = {variables}"), left=left)


PLAIN = {"a.tpl": "x=${x}\n"}
SINGLE = block('template = file("a.tpl")', "vars     = { x = 1 }")
COUNTED = block("count    = 2", 'template = file("a.tpl")', "vars     = { x = count.index }")
KEYED = block(
    'for_each = { p = "q", r = "s" }', 'template = "$${k}:$${v}"', "vars     = { k = each.key, v = each.value }"
)
SECRET = 'variable "secret" {\n  default   = "s"\n  sensitive = true\n}\n\n'
PASSWORDS = 'resource "random_password" "p" {\n  count  = 1\n  length = 4\n}\n\n'
RENDERS_INPUT = (
    'variable "input" {}\n\n'
    + block('template = "a$${x}"', "vars     = { x = var.input }")
    + 'output "text" {\n  value = data.template_file.a.rendered\n}\n'
)
COMMENTED = """\
# Above the block.
data "template_file" "a" {
  # Above the template.
  template = file("a.tpl") # beside it

  vars = {
    # Above a value.
    x = <<EOT
two
lines
EOT
  }
}

"""
HEREDOC = """\
data "template_file" "a" {
  count    = 2
  template = <<-EOT
    #!/bin/sh
      echo "$HOME \\n $${x}" 100%
    $${y}
  EOT

  vars = {
    x = join("-", [for index in ["p", "q"] : "${index}${count.index}"]) # kept
    y = " spaced "
    z = "unused"
  }
}

"""
OLD_STYLE = block(
    'count    = "${1 + 1}"', 'template = "${file("${path.root}/a.tpl")}"', 'vars     = { "x" = "${count.index}" }'
)
PARTS = """\
part {
    content = data.template_file.a.rendered
  }

  part {
    content_type = "text/x-shellscript"
    filename     = "b.sh"
    merge_type   = "list(append)"
    content      = ""
  }"""


def cloud_init(*settings: str) -> Case:
    code = SINGLE + block(*settings, PARTS, name="c", kind="template_cloudinit_config")
    return Case(code, "[data.template_cloudinit_config.c.rendered, data.template_cloudinit_config.c.id]", PLAIN)


REWRITTEN = {
    "types": from_file("${a} ${b} ${ c } ${d-e}|", '{ a = 1.50, b = true, c = 1e25, d-e = "" }'),
    "escaped placeholder": from_file('$${HOME:-x} $1 ${x} "\\n" 5% $'),
    "only a placeholder": from_file("${x}"),
    "only a placeholder, with a BOM": from_file("\ufeff${x}"),
    "BOM and CRLF": from_file("\ufeffa\r\n$\r\n${x}\r\n"),
    "decomposed accent": from_file("e${x} e\u0301", '{ x = "\\u0301" }'),
    "empty file": from_file(""),
    "value that looks like a template": from_file("${x}.", '{ x = "$${y} %%{z}" }'),
    "no vars": Case(block('template = file("a.tpl")'), files={"a.tpl": "text"}),
    "comments": Case(COMMENTED, files=PLAIN),
    "inline": inline('"i=$${x}\\n\\"$${y}\\""', '{ x = 12, y = upper("a") }'),
    "inline, only a placeholder": inline('"$${x}"'),
    "heredoc": Case(HEREDOC, "data.template_file.a[*].rendered"),
    "id": Case(SINGLE, "[data.template_file.a.id, data.template_file.a.*.id]", PLAIN),
    "splat of one": Case(SINGLE, "[data.template_file.a.*.rendered[0], data.template_file.a[*].rendered]", PLAIN),
    "count": Case(COUNTED, "[data.template_file.a.*.rendered, data.template_file.a.*.id[1]]", PLAIN),
    "index": Case(COUNTED, '"${data.template_file.a.0.rendered}${data.template_file.a[2 - 1].id}"', PLAIN),
    "nested": Case(COUNTED, "data.template_file.a[length(data.template_file.a.*.rendered) - 1].rendered", PLAIN),
    "count of zero": Case(COUNTED.replace("= 2", "= 0"), 'join("", data.template_file.a.*.rendered)', PLAIN),
    "style of 0.11": Case(OLD_STYLE, '"${element(data.template_file.a.*.rendered, 1)}"', PLAIN),
    "for_each": Case(KEYED, '[data.template_file.a["p"].rendered, data.template_file.a["r"].id]'),
    "for_each over a set": Case(
        KEYED.replace('{ p = "q", r = "s" }', 'true ? toset(["p"]) : []'), 'data.template_file.a["p"].rendered'
    ),
    "chain": from_file("${x}!", "{ x = data.template_file.b.rendered }", more=block('template = "b"', name="b")),
    "name in use": from_file("${x}!", "{ x = local.a }", more="locals {\n  a = 1\n}\n\n"),
    "unmarked": from_file("${x}!", "{ x = nonsensitive(var.secret) }", more=SECRET),
    "sensitive after a loop": inline(
        '"a$${x}"', '{ x = join(",", [for p in random_password.p : p.result]) }', more=PASSWORDS
    ),
    "sensitive after a call": inline('"a$${x}"', "{ x = one(random_password.p).result }", more=PASSWORDS),
    "cloud-init, gzipped": cloud_init(),
    "cloud-init, base64": cloud_init("gzip = false"),
    "cloud-init, plain": cloud_init("gzip          = false", "base64_encode = false"),
}

LEFT = {
    "jsonencode": from_file("${jsonencode(x)}", left="an expression"),
    "comparison": from_file('${x == "true"}', "{ x = true }", left="an expression"),
    "three dollars": from_file("$$${x}", left="`$$`"),
    "two dollars": from_file("pid $$", left="`$$`"),
    "percent and placeholder": from_file("100%${x}", left="`%$`"),
    "list()": from_file('${join(",", list(x))}', left="an expression"),
    "dead branch": from_file("%{ if false }${unset}%{ endif }", left="a directive"),
    "key with a dot": from_file("${x}.", '{ x = 1, "a.b" = 2 }', left="not a plain name"),
    "bare carriage return": inline('"a\\r$${x}"', left="carriage return"),
    "repeated key": inline('"$${x}."', "{ x = 1, x = 2 }", left="twice"),
    "unused value": inline('"a"', '{ x = upper("b") }', left="set an order"),
    "computed template": inline('"${upper("a")} $${x}"', left="computed"),
    "computed vars": from_file("${x}.", "merge({ x = 1 })", left="computed"),
    "computed path": Case(
        block('template = file(lower("A.tpl"))', "vars     = { x = 1 }"), files=PLAIN, left="computed"
    ),
    "sensitive variable": from_file("${x}.", '{ x = try(var.secret, "") }', "var.secret is sensitive", SECRET),
    "sensitive local": from_file("${x}.", "{ x = local.s }", "sensitive()", 'locals {\n  s = sensitive("s")\n}\n\n'),
    "sensitive attribute": from_file(
        "${x}.",
        "{ x = random_password.p.result }",
        "result is sensitive",
        'resource "random_password" "p" {\n  length = 4\n}\n\n',
    ),
    "sensitive in the caller": Case(
        SECRET + 'module "m" {\n  source = "./m"\n  input  = var.secret\n}\n\n',
        "module.m.text",
        {"m/main.tf": RENDERS_INPUT},
        "var.secret is sensitive",
    ),
    "sensitive in for_each": Case(
        SECRET + block("for_each = { p = var.secret }", 'template = "a$${x}"', "vars     = { x = each.value }"),
        'data.template_file.a["p"].rendered',
        left="var.secret is sensitive",
    ),
    "sensitive in the caller's for_each": Case(
        SECRET + 'module "m" {\n  source   = "./m"\n  for_each = { p = var.secret }\n  input    = each.value\n}\n\n',
        'module.m["p"].text',
        {"m/main.tf": RENDERS_INPUT},
        "var.secret is sensitive",
    ),
    "sensitive through a whole resource": inline(
        '"a$${x}"',
        "{ x = [for found in null_resource.b : found.triggers.a][0] }",
        "var.secret is sensitive",
        SECRET + 'resource "null_resource" "b" {\n  count    = 1\n  triggers = { a = var.secret }\n}\n\n',
    ),
    "a value that differs each time": Case(
        block('template = "$${x} $${x}"', "vars     = { x = uuid() }"), '"unused"', left="another value"
    ),
    "empty content type": Case(
        block("part {", '  content      = "a"', '  content_type = ""', "}", kind="template_cloudinit_config"),
        "data.template_cloudinit_config.a.rendered",
        left="`content_type`",
    ),
    "depends_on": Case(block('template   = "a"', "depends_on = []"), left="`depends_on`"),
    "provider": Case(block("provider = template", 'template = "a"'), left="`provider`"),
    "whole object": Case(KEYED, "[for found in data.template_file.a : found.rendered]", left="uses more of it"),
    "other attribute": Case(SINGLE, "data.template_file.a.vars", PLAIN, "uses more of it"),
    "override": Case(SINGLE, files=PLAIN | {"override.tf": block("vars = { x = 2 }")[:-1]}, left="override file"),
    "used in JSON": Case(
        SINGLE, files=PLAIN | {"b.tf.json": '{"locals": {"b": "${data.template_file.a.id}"}}'}, left="b.tf.json"
    ),
    "hidden local": Case(SINGLE, "[for local in [1] : data.template_file.a.rendered]", PLAIN, "cannot be rewritten"),
    "resource": Case(
        'resource "template_file" "a" {\n  template = "a"\n}\n\n', "template_file.a.rendered", left="destroy"
    ),
}
