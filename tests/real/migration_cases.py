"""For each row of `src/known/migrations.tsv` that `fix` acts on, a root that moto can apply on an old aws."""

from dataclasses import dataclass


@dataclass
class Case:
    # The rows that it proves.
    causes: list[str]
    # The version that applies it, and each version on which the repaired code must plan nothing.
    old: str
    neutral_on: list[str]
    code: str
    # More arguments of the provider block.
    settings: str = ""


AWS_4, AWS_5, AWS_6 = "4.67.0", "5.100.0", "6.46.0"

VPC = 'resource "aws_vpc" "a" {\n  cidr_block = "10.0.0.0/16"\n}\n'

EIP = """
resource "aws_eip" "a" {
  vpc = true

  lifecycle {
    ignore_changes = [vpc]
  }
}
"""

DATABASE = """
resource "aws_db_instance" "a" {
  identifier          = "orders"
  name                = "orders"
  engine              = "postgres"
  instance_class      = "db.t3.micro"
  allocated_storage   = 10
  username            = "owner"
  password            = "long-enough"
  skip_final_snapshot = true
}

output "name" {
  value = aws_db_instance.a.name
}
"""

GROUPS = """
variable "none" {
  type    = list(map(string))
  default = null
}

locals {
  tags = [{ key = "Team", value = "web", propagate_at_launch = "false" }]

  uneven = concat(local.tags, [{ key = "Name", value = "web", propagate_at_launch = true, remark = "" }])
}

resource "aws_launch_template" "a" {
  image_id      = "ami-12c6146b"
  instance_type = "t3.micro"
}
""" + "".join(
    f"""
resource "aws_autoscaling_group" "{name}" {{
  name               = "{name}"
  min_size           = 0
  max_size           = 0
  availability_zones = ["us-east-1a"]
  tags               = {tags}

  launch_template {{
    id = aws_launch_template.a.id
  }}
}}
"""
    for name, tags in {
        "literal": '[{ key = "Name", value = "web", propagate_at_launch = true }]',
        "joined": 'concat(local.tags, [{ key = "Name", value = "web", propagate_at_launch = "true" }])',
        "none": "var.none",
        "uneven": "local.uneven",
    }.items()
)

ROLE = """
resource "aws_iam_role" "a" {
  name_prefix        = "worker"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "batch.amazonaws.com" } }] })
}
"""  # noqa: E501

FLOW_LOG = """
resource "aws_cloudwatch_log_group" "a" {
  name = "flows"
}

resource "aws_flow_log" "a" {
  vpc_id         = aws_vpc.a.id
  traffic_type   = "ALL"
  iam_role_arn   = aws_iam_role.a.arn
  log_group_name = aws_cloudwatch_log_group.a.name
}
"""

BATCH = """
resource "aws_batch_compute_environment" "a" {
  compute_environment_name = "jobs"
  type                     = "UNMANAGED"
  service_role             = aws_iam_role.a.arn
}
"""

# The provider reads the first member of a group, which moto does not create.
CACHE = """
resource "aws_elasticache_cluster" "member" {
  cluster_id      = "sessions-001"
  engine          = "redis"
  engine_version  = "5.0.6"
  node_type       = "cache.t3.micro"
  num_cache_nodes = 1

  lifecycle {
    ignore_changes = all
  }
}

resource "aws_elasticache_replication_group" "a" {
  depends_on = [aws_elasticache_cluster.member]
  replication_group_id          = "sessions"
  replication_group_description = "Sessions"
  number_cache_clusters         = 1
  node_type                     = "cache.t3.micro"
}
"""

ACCELERATORS = """
variable "gpus" {
  default = []
}

resource "aws_launch_template" "a" {
  dynamic "elastic_gpu_specifications" {
    for_each = var.gpus

    content {
      type = elastic_gpu_specifications.value
    }
  }

  elastic_inference_accelerator {
    type = "eia1.medium"
  }
}
"""

CLASSIC = """
resource "aws_vpc" "a" {
  cidr_block                     = "10.0.0.0/16"
  enable_classiclink             = null
  enable_classiclink_dns_support = false
}
"""

POLICIES = """
variable "more" {
  default = ""
}

data "aws_iam_policy_document" "base" {
  statement {
    sid       = "Read"
    actions   = ["s3:GetObject"]
    resources = ["*"]
  }
}

data "aws_iam_policy_document" "a" {
  source_json   = data.aws_iam_policy_document.base.json
  override_json = var.more

  statement {
    actions   = ["s3:ListBucket"]
    resources = ["*"]
  }
}

resource "aws_iam_policy" "a" {
  policy = data.aws_iam_policy_document.a.json
}
"""

SETTINGS = """
  s3_force_path_style     = true
  shared_credentials_file = "credentials"
"""

CASES = [
    Case(["aws_eip.vpc"], AWS_4, [AWS_5, AWS_6], EIP),
    Case(["aws_db_instance.name"], AWS_4, [AWS_4, AWS_5, AWS_6], DATABASE),
    Case(["aws_autoscaling_group.tags"], AWS_4, [AWS_5, AWS_6], GROUPS),
    Case(["aws_flow_log.log_group_name"], AWS_5, [AWS_6], VPC + ROLE + FLOW_LOG),
    Case(["aws_batch_compute_environment.compute_environment_name"], AWS_5, [AWS_6], ROLE + BATCH),
    Case(
        [
            f"aws_elasticache_replication_group.{name}"
            for name in ("replication_group_description", "number_cache_clusters")
        ],
        AWS_4,
        [AWS_4, AWS_5, AWS_6],
        CACHE,
    ),
    Case(
        [f"aws_launch_template.{name}" for name in ("elastic_gpu_specifications", "elastic_inference_accelerator")],
        AWS_5,
        [AWS_6],
        ACCELERATORS,
    ),
    Case(["aws_vpc.enable_classiclink", "aws_vpc.enable_classiclink_dns_support"], AWS_4, [AWS_5, AWS_6], CLASSIC),
    Case(
        [f"data.aws_iam_policy_document.{name}" for name in ("source_json", "override_json")],
        AWS_4,
        [AWS_4, AWS_5, AWS_6],
        POLICIES,
    ),
    Case(
        [f"provider.{name}" for name in ("s3_force_path_style", "shared_credentials_file")],
        AWS_4,
        [AWS_4, AWS_5, AWS_6],
        VPC,
        SETTINGS,
    ),
    Case(["provider.skip_get_ec2_platforms"], AWS_4, [AWS_5, AWS_6], VPC, "  skip_get_ec2_platforms = true\n"),
]
