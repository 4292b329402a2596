//! The arguments that tell one object from all the others of its type.

/// Those of any type. A dot leads into a map or a nested block.
const OF_ANY_TYPE: [&str; 16] = [
    "name",
    "bucket",
    "identifier",
    "cidr_block",
    "display_name",
    "domain_name",
    "email",
    "family",
    "filename",
    "username",
    "tags.Name",
    "metadata.name",
    // These are all that `terraform_data`, and the null, random and time providers, have.
    "input",
    "keepers",
    "triggers",
    "triggers_replace",
];

const ENDINGS: [&str; 3] = ["_name", "_id", "_identifier"];

/// Besides the table, it holds for an argument that is named after its own type, as `function_name` is
/// after `aws_lambda_function`.
pub fn identifies(resource_type: &str, argument: &str) -> bool {
    let stem = ENDINGS
        .iter()
        .find_map(|ending| argument.strip_suffix(ending));
    let before_stem = stem.and_then(|stem| resource_type.strip_suffix(stem));

    OF_ANY_TYPE.contains(&argument) || before_stem.is_some_and(|start| start.ends_with('_'))
}
