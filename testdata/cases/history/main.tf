resource "aws_db_instance" "orders" {}

resource "aws_sqs_queue" "jobs" {}
