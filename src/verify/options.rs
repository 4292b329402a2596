//! How to verify, as the command line gave it.

use std::time::Duration;

use super::binary::Binary;
use crate::model::verification::Depth;

pub struct VerifyOptions {
    pub depth: Depth,
    pub binary: Binary,
    /// For all the commands of one root together, and for the installation of one provider.
    pub time_limit: Duration,
    /// Whether the binary's whole messages may be reported, although they can quote values.
    pub shows_details: bool,
}
