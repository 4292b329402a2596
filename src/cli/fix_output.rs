//! Where `fix` puts its result: back in place, or for a single input in `--out` or on stdout.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::console::Stream;
use crate::backends::{Destination, Origin, Redirect};
use crate::load::Input;

pub enum FixOutput {
    InPlace,
    /// The input is left as it is.
    Elsewhere(Redirect),
}

impl FixOutput {
    pub fn choose(inputs: &[Input], out: Option<&Path>) -> Result<Self> {
        let destination = out.map(|path| {
            if path == Path::new("-") {
                Destination::Stdout
            } else {
                Destination::File(path.into())
            }
        });

        let (from, to) = match (inputs, destination) {
            ([Input::Stdin(bytes)], to) => (
                Origin::Stdin(Arc::clone(bytes)),
                to.unwrap_or(Destination::Stdout),
            ),
            // With no valid input, the report says what was wrong with it.
            ([], _) | (_, None) => return Ok(Self::InPlace),
            ([Input::File(path)], Some(to)) => {
                ensure!(
                    !leads_to(&to, path.real()),
                    "--out names the input itself; leave it out to repair {path} in place, with a backup"
                );
                (Origin::File(path.clone()), to)
            }
            _ => bail!(
                "--out takes the repair of one state or lock file; give exactly one such file as the input"
            ),
        };
        Ok(Self::Elsewhere(Redirect { from, to }))
    }

    pub fn destination(&self) -> Option<&Destination> {
        match self {
            Self::InPlace => None,
            Self::Elsewhere(redirect) => Some(&redirect.to),
        }
    }

    /// Where the report goes. If the repaired file has stdout, the report must not mix with it.
    pub fn report_stream(&self) -> Stream {
        if self.destination() == Some(&Destination::Stdout) {
            Stream::Stderr
        } else {
            Stream::Stdout
        }
    }

    pub fn reads_stdin(&self) -> bool {
        matches!(
            self,
            Self::Elsewhere(Redirect {
                from: Origin::Stdin(_),
                ..
            })
        )
    }
}

fn leads_to(destination: &Destination, real: &Path) -> bool {
    match destination {
        Destination::File(path) => dunce::canonicalize(path).is_ok_and(|resolved| resolved == real),
        Destination::Stdout => false,
    }
}
