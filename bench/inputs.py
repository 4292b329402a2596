"""Inputs for the benchmarks. They are the same on every run."""

import json
import textwrap
from pathlib import Path

from sandbox import Files, terraform_block, write


def state(path: Path, megabytes: int) -> None:
    """A state as 0.12 writes it, with entries of about 4.7 kB."""
    rules = [{"cidr_blocks": [f"10.{n}.0.0/16"], "from_port": n, "protocol": "tcp", "self": False} for n in range(18)]
    attributes = {"id": "sg-0123456789abcdef0", "ingress": rules, "tags": {f"tag{n}": f"value {n}" for n in range(12)}}
    fields = {"mode": "managed", "type": "aws_security_group", "name": "NAME", "provider": "provider.aws"}
    entry = json.dumps({**fields, "instances": [{"schema_version": 1, "attributes": attributes}]}, indent=2)
    entry = textwrap.indent(entry, "    ")
    with path.open("w") as file:
        file.write('{\n  "version": 4,\n  "terraform_version": "0.12.31",\n  "serial": 1,\n  "lineage": "l",\n')
        file.write('  "outputs": {},\n  "resources": [\n')
        for number in range(megabytes * 1_000_000 // (len(entry) + 4)):
            file.write((",\n" if number else "") + entry.replace("NAME", f"r{number:06}"))
        file.write("\n  ]\n}\n")


def old_state(path: Path, megabytes: int) -> None:
    """The same resources as 0.11 writes them, in format 3."""
    attributes = {"id": "sg-0123456789abcdef0", "ingress.#": "18", "tags.%": "12"}
    for n in range(18):
        rule = {"cidr_blocks.#": "1", "cidr_blocks.0": f"10.{n}.0.0/16", "from_port": str(n), "protocol": "tcp"}
        attributes |= {f"ingress.{1_000_000_000 + n}.{name}": value for name, value in rule.items()}
    attributes |= {f"tags.tag{n}": f"value {n}" for n in range(12)}

    primary = {"id": attributes["id"], "attributes": attributes, "meta": {"schema_version": "1"}, "tainted": False}
    entry = {"type": "aws_security_group", "primary": primary, "deposed": [], "provider": "provider.aws"}
    entry_size = len(textwrap.indent(json.dumps(entry, indent=4), " " * 16))
    resources = {f"aws_security_group.r{n:06}": entry for n in range(megabytes * 1_000_000 // entry_size)}

    header = {"version": 3, "terraform_version": "0.11.14", "serial": 1, "lineage": "l"}
    with path.open("w") as file:
        json.dump({**header, "modules": [{"path": ["root"], "outputs": {}, "resources": resources}]}, file, indent=4)


SERVICE = """\
# The queue, its access policy and the secret that hands both to the application.
module "queue_N" {
  source = "github.com/acme/terraform-queue?ref=5.1.0"

  name             = "${var.application}-N"
  namespace        = var.namespace
  encrypt          = true
  retention_period = 1209600
  team_name        = var.team_name
  is_production    = var.environment == "production" ? true : false

  providers = {
    aws = aws.london
  }
}

data "aws_iam_policy_document" "queue_N" {
  statement {
    actions   = ["sqs:SendMessage", "sqs:ReceiveMessage", "sqs:DeleteMessage"]
    resources = [module.queue_N.arn]
  }
}

resource "kubernetes_secret" "queue_N" {
  metadata {
    name      = "queue-N-output"
    namespace = var.namespace
  }

  data = {
    url    = module.queue_N.url
    policy = jsonencode({ for key, value in var.tags : key => lower(value) })
  }
}
"""


def roots(folder: Path, count: int) -> str:
    """Roots with the number and size of files of a large public repository. Returns their totals."""
    sources = {"aws": "hashicorp/aws", "kubernetes": "hashicorp/kubernetes", "github": "integrations/github"}
    entries = "\n".join(f'{name} = {{ source = "{source}", version = "~> 5.0" }}' for name, source in sources.items())
    variable = 'variable "NAME" {\n  description = "What the platform team needs to know of this service"\n'
    variable += "  type = string\n}\n\n"
    names = ["application", "namespace", "team_name", "environment", "tags"]
    sizes = []
    for number in range(count):
        files = {
            "main.tf": 'terraform {\n  backend "s3" {}\n}\n\nprovider "aws" {\n  alias = "london"\n}\n',
            "versions.tf": terraform_block(entries, '  required_version = ">= 1.2.5"'),
            "variables.tf": "".join(
                variable.replace("NAME", name) for name in names + [f"v{number}_{n}" for n in range(16)]
            ),
        }
        for file in range(5 + number % 2):
            files[f"service{file}.tf"] = "\n".join(
                SERVICE.replace("_N", f"_{file}_{n}") for n in range(2 + (file == 0))
            )
        write(folder / f"namespaces/team-{number}/resources", files)
        sizes += map(len, files.values())
    return f"{len(sizes):,} files, {sum(sizes) / 1e6:.0f} MB"


AWS_SERVICE = """\
resource "aws_sqs_queue" "jobs_N" {
  name                      = "${var.application}-jobs_N"
  message_retention_seconds = 1209600
  tags                      = var.tags
}

data "aws_iam_policy_document" "jobs_N" {
  statement {
    actions   = ["sqs:SendMessage", "sqs:ReceiveMessage", "sqs:DeleteMessage"]
    resources = [aws_sqs_queue.jobs_N.arn]
  }
}

resource "aws_iam_policy" "jobs_N" {
  name   = aws_sqs_queue.jobs_N.name
  policy = data.aws_iam_policy_document.jobs_N.json
}

resource "aws_security_group" "jobs_N" {
  description = "Lets the workers of ${aws_sqs_queue.jobs_N.name} be reached"

  dynamic "ingress" {
    for_each = var.ports

    content {
      from_port = ingress.value
      to_port   = ingress.value
      protocol  = "tcp"
    }
  }
}
"""


def aws_roots(folder: Path, count: int) -> str:
    """Locked roots of 13 kB on aws 5, all of it aws resources. Each tenth has an argument that aws 6 lacks."""
    requirement = terraform_block('aws = { source = "hashicorp/aws", version = "~> 5.0" }')
    lock = 'provider "registry.terraform.io/hashicorp/aws" {\n  version     = "5.100.0"\n  constraints = "~> 5.0"\n}\n'
    variables = "".join(f'variable "{name}" {{}}\n' for name in ("application", "tags", "ports"))
    sizes = []

    for number in range(count):
        files = {"versions.tf": requirement, ".terraform.lock.hcl": lock, "variables.tf": variables}
        files["main.tf"] = 'terraform {\n  backend "s3" {}\n}\n\nprovider "aws" {\n  region = "eu-west-2"\n}\n'
        if number % 10 == 0:
            files["main.tf"] += '\nresource "aws_eip" "nat" {\n  vpc = true\n}\n'
        for file in range(5):
            files[f"service{file}.tf"] = "\n".join(AWS_SERVICE.replace("_N", f"_{file}_{n}") for n in range(3))
        write(folder / f"team-{number}", files)
        sizes += map(len, files.values())
    return f"{sum(sizes) / 1e6:.0f} MB"


HUNDRED_INSTANCES: Files = {
    "main.tf": """\
variable "zones" {
  type = set(string)
}

locals {
  teams = { for n in range(4) : "team-${n}" => n }
}

resource "terraform_data" "zone" {
  for_each = var.zones
  input    = each.key
}

module "team" {
  source   = "./team"
  for_each = local.teams
  name     = each.key
  size     = length(var.zones) * 2
}
"""
    + "".join(f'resource "terraform_data" "r{n}" {{\n  input = "name-{n}"\n}}\n' for n in range(10)),
    "team/main.tf": 'variable "name" {}\nvariable "size" {}\n'
    'resource "terraform_data" "node" {\n  count = var.size\n  input = "${var.name}-${count.index}"\n}\n',
    "terraform.tfvars": f"zones = {json.dumps([f'zone-{n}' for n in range(10)])}\n",
}

THREE_PROVIDERS = """\
resource "random_pet" "name" {}

resource "helm_release" "app" {
  name  = random_pet.name.id
  chart = "./chart"
}

resource "null_resource" "done" {
  triggers = { release = helm_release.app.id }
}
"""


def locked_roots(folder: Path, count: int, hashes: list[str]) -> None:
    listed = "".join(f'    "{value}",\n' for value in sorted(hashes))
    lock = f'provider "example.test/acme/demo" {{\n  version = "1.0.0"\n  hashes = [\n{listed}  ]\n}}\n'
    main = terraform_block('demo = { source = "example.test/acme/demo" }')
    for number in range(count):
        write(folder / str(number), {"main.tf": main, ".terraform.lock.hcl": lock})


def module_files(version: str) -> Files:
    """A module of about 20 kB, which declares the arguments that `roots_with_calls` passes."""
    variable = 'variable "NAME" {\n  description = "What a team may set"\n  type = string\n  default = "a"\n}\n\n'
    resource = (
        'resource "aws_sqs_queue" "NAME" {\n  name = "${var.NAME}-queue"\n  tags = { team = lower(var.v0) }\n}\n\n'
    )
    return {
        "variables.tf": "".join(variable.replace("NAME", f"v{n}") for n in range(100)),
        "main.tf": f"# {version}\n" + "".join(resource.replace("NAME", f"v{n}") for n in range(100)),
        "versions.tf": terraform_block('aws = { source = "hashicorp/aws", version = ">= 5.0" }'),
    }


def roots_with_calls(folder: Path, count: int, calls: int, sources: list[str]) -> None:
    """Spreads `calls` over `count` roots, with each of `sources` used equally often."""
    for number in range(count):
        blocks = [
            f'module "m{n}" {{\n  source = "{sources[n * 7 % len(sources)]}"\n  v0 = "team-{number}"\n}}\n'
            for n in range(number, calls, count)
        ]
        write(folder / f"team-{number}", {"main.tf": "\n".join(blocks)})


def aws_states(folder: Path, count: int) -> str:
    """States of 20 roles with an ARN and an identity. Each hundredth has a role of the first."""
    size = 0
    for number in range(count):
        entries = []
        for role in range(20):
            name = f"team-{0 if number % 100 == 0 and role == 0 else number}-{role}"
            attributes = {"id": name, "arn": f"arn:aws:iam::123456789012:role/{name}", "path": "/"}
            attributes["assume_role_policy"] = json.dumps({"Statement": [{"Action": "sts:AssumeRole"}] * 4})
            instance = {"attributes": attributes, "identity": {"account_id": "123456789012", "name": name}}
            fields = {"mode": "managed", "type": "aws_iam_role", "name": f"r{role}", "instances": [instance]}
            entries.append(fields | {"provider": 'provider["registry.terraform.io/hashicorp/aws"]'})

        header = {"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": str(number)}
        text = json.dumps(header | {"resources": entries}, indent=2)
        write(folder / str(number % 100), {f"{number}.tfstate": text})
        size += len(text)
    return f"{size // 1_000_000} MB"
