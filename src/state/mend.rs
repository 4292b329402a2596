//! Cures the flaws of a state, and gives a state another serial.
//!
//! Both only replace ranges of bytes, and the same bytes always give the same result. So a plan need not keep them.

use anyhow::{Context, Result, bail};

use super::document::{Content, StateDocument};
use super::examine::{decode, examine};
use super::flaw::Effect;
use crate::value::edit::{self, Edit};

/// Cutting off the framing can show a wrong module address, and correcting that a second copy.
const MOST_PASSES: usize = 4;

/// The state with its flaws cured and its serial raised. None if it would still not load.
pub(super) fn mend(mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    for pass in 0..=MOST_PASSES {
        let examined = examine(&bytes);
        if let Content::State(state) = &examined.content
            && pass > 0
        {
            edit::splice(
                &mut bytes,
                &[state.set_serial(state.serial.checked_add(1)?)],
            );
            return Some(bytes);
        }

        let mut refused = examined
            .flaws
            .iter()
            .filter(|flaw| flaw.kind.effect() == Effect::Refused);
        if examined.cures.is_empty() || !refused.all(|flaw| flaw.has_cure) {
            return None;
        }
        edit::splice(&mut bytes, &outermost(examined.cures));
    }
    None
}

/// Sorts them, and leaves out those within a part that is dropped.
fn outermost(mut cures: Vec<Edit>) -> Vec<Edit> {
    edit::sort(&mut cures);
    cures.dedup_by(|later, earlier| later.overlaps(earlier));
    cures
}

/// The stored bytes, mended as often as a plan has done so in order to get `wanted`.
pub fn as_mended(mut bytes: Vec<u8>, wanted: &StateDocument) -> Result<Vec<u8>> {
    for _ in 0..wanted.times_mended {
        bytes = mend(decode(&bytes).bytes.into_owned())
            .context("it could not be mended as planned, which is a bug in terraform-doctor")?;
    }
    Ok(bytes)
}

/// The same state in UTF-8, with another serial.
pub fn with_serial(bytes: &[u8], serial: u64) -> Result<Vec<u8>> {
    let mut bytes = decode(bytes).bytes.into_owned();
    let Content::State(state) = examine(&bytes).content else {
        bail!("it does not load");
    };
    edit::splice(&mut bytes, &[state.set_serial(serial)]);
    Ok(bytes)
}
