//! The releases that a root may have to pass through on its way to the target.
//!
//! Each is the last patch release of its series. The overview lists them for each root.

use semver::Version;

use crate::model::finding::Finding;

/// Records that the finding's root must be run with 0.12, which converts what 0.11 wrote.
pub fn through_0_12(finding: Finding) -> Finding {
    finding.stop(Version::new(0, 12, 31), "run `0.12upgrade`, and apply")
}

/// Records that the finding's root must be run with 0.13, which gives its state source addresses.
pub fn through_0_13(finding: Finding) -> Finding {
    finding.stop(
        Version::new(0, 13, 7),
        "apply, or repair the state with `terraform-doctor fix` instead",
    )
}
