locals {
  a = [
