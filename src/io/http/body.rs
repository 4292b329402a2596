//! Reads the body of a response within limits of time and size.

use std::io::{self, Read};
use std::time::Instant;

use reqwest::blocking::Response;

use super::urls::root_cause;
use crate::io::timeouts;
use crate::value::limits::{RESPONSE_BYTES, too_large};

/// A body that fails once it has taken too long, however steadily it trickles in.
pub struct TimedBody {
    response: Response,
    deadline: Instant,
}

impl TimedBody {
    pub fn new(response: Response) -> Self {
        Self {
            response,
            deadline: Instant::now() + timeouts::whole_transfer(),
        }
    }
}

impl Read for TimedBody {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() > self.deadline {
            let seconds = timeouts::whole_transfer().as_secs();
            return Err(io::Error::other(format!("it took more than {seconds} s")));
        }

        let result = self.response.read(buffer);
        result.map_err(|error| io::Error::other(root_cause(&error)))
    }
}

/// Reads a body of at most [`RESPONSE_BYTES`] into memory.
pub fn read_body(response: Response) -> Result<Vec<u8>, String> {
    // One byte more than the limit is read, to tell a body that fits exactly from a longer one.
    let mut body = Vec::new();
    TimedBody::new(response)
        .take(RESPONSE_BYTES + 1)
        .read_to_end(&mut body)
        .map_err(|error| root_cause(&error))?;

    if body.len() as u64 > RESPONSE_BYTES {
        return Err(too_large("a response", RESPONSE_BYTES));
    }
    Ok(body)
}
