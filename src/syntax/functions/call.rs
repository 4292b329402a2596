//! The arguments of one call.

use crate::syntax::value::{Reason, Value};
use crate::value::limits::VALUE_BYTES;

pub type Outcome = Result<Value, Reason>;

pub struct Call<'a> {
    pub name: &'a str,
    pub arguments: &'a [Value],
}

impl Call<'_> {
    pub fn value(&self, position: usize) -> Result<&Value, Reason> {
        let argument = self.arguments.get(position);
        argument.ok_or_else(|| format!("{}() with too few arguments", self.name).into())
    }

    pub fn text(&self, position: usize) -> Result<String, Reason> {
        match self.value(position)? {
            Value::Null => Err(Reason::Fails),
            value => value.text(),
        }
    }

    pub fn number(&self, position: usize) -> Result<f64, Reason> {
        self.value(position)?.as_number()
    }

    /// The reason for a form of the call that is not implemented.
    pub fn unsupported(&self) -> Reason {
        format!("{}()", self.name).into()
    }
}

pub fn check_repetition(times: usize, bytes: usize) -> Result<(), Reason> {
    if times.saturating_mul(bytes) > VALUE_BYTES {
        return Err(Reason::TooLarge);
    }
    Ok(())
}
