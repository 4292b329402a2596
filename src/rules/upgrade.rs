//! The releases that a root may have to pass through on its way to the target.

use semver::Version;

use crate::model::finding::Finding;

pub fn through_0_12(finding: Finding) -> Finding {
    finding.stop(Version::new(0, 12, 31), "run `0.12upgrade`, and apply")
}

pub fn through_0_13(finding: Finding) -> Finding {
    finding.stop(
        Version::new(0, 13, 7),
        "apply, or repair the state with `terraform-doctor fix` instead",
    )
}
