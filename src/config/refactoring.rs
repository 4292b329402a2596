//! Reads `moved`, `removed` and `import` blocks, and says what is wrong with one in itself.

use hcl::edit::expr::Expression;

use super::outline::{Argument, OutlinedBlock};
use crate::value::addr::steps::{literal_key, steps_of};
use crate::value::addr::{Endpoint, InstanceKey, Mode};
use crate::value::source::Span;

/// Why no release loads a block.
pub struct Malformed {
    pub span: Span,
    pub message: String,
    /// What Terraform prints, where that does not depend on the details.
    pub error: Option<&'static str>,
    pub help: &'static str,
}

pub struct Moved {
    pub from: Endpoint,
    pub to: Endpoint,
    pub span: Span,
    /// Where the value of `to` is written.
    pub to_span: Span,
}

impl Moved {
    pub fn read(block: OutlinedBlock) -> Result<Self, Malformed> {
        let (from, to) = (required(block, "from")?, required(block, "to")?);
        let moved = Self {
            from: endpoint(from, &literal_key)?,
            to: endpoint(to, &literal_key)?,
            span: block.span(),
            to_span: to.span(),
        };

        if moved.from.resource().is_some() != moved.to.resource().is_some() {
            return Err(Malformed {
                span: moved.span,
                message: "this moves between a module and a resource".into(),
                error: Some("Invalid \"moved\" addresses"),
                help: "name a module at both ends, or a resource at both",
            });
        }
        Ok(moved)
    }
}

/// The lines of a `moved` block, as `terraform fmt` lays them out.
pub fn moved_block(from: &Endpoint, to: &Endpoint) -> Vec<String> {
    vec![
        "moved {".into(),
        format!("  from = {from}"),
        format!("  to   = {to}"),
        "}".into(),
    ]
}

pub struct Removed {
    /// It has no keys.
    pub from: Endpoint,
    /// None if the block does not say.
    pub destroys: Option<bool>,
    pub span: Span,
}

impl Removed {
    pub fn read(block: OutlinedBlock) -> Result<Self, Malformed> {
        let argument = required(block, "from")?;
        let from = endpoint(argument, &literal_key)?;
        let malformed = |message: &str, help| Malformed {
            span: argument.span(),
            message: message.to_owned(),
            error: None,
            help,
        };

        if from.has_keys() {
            return Err(malformed(
                "a `removed` block cannot name one instance",
                "to forget one, move it to a name that is not declared, and remove that",
            ));
        }
        if is_data_source(&from) {
            return Err(malformed(
                "a `removed` block cannot name a data source",
                "delete the block; a data source leaves the state by itself",
            ));
        }

        let destroy = block.body().lifecycle("destroy");
        Ok(Self {
            from,
            destroys: destroy.and_then(|flag| flag.constant().as_bool()),
            span: block.span(),
        })
    }
}

pub struct Import<'a> {
    pub block: OutlinedBlock<'a>,
    pub to: Argument<'a>,
}

impl<'a> Import<'a> {
    pub fn read(block: OutlinedBlock<'a>) -> Result<Self, Malformed> {
        let to = required(block, "to")?;
        if block.body().argument("identity").is_none() {
            required(block, "id")?;
        }

        let target = endpoint(to, &|key| Some(literal_key(key).unwrap_or_default()))?;
        if target.resource().is_none() || is_data_source(&target) {
            return Err(Malformed {
                span: to.span(),
                message: "only a managed resource can be imported to".into(),
                error: None,
                help: "name a `resource` block in `to`",
            });
        }
        Ok(Self { block, to })
    }

    pub fn is_repeated(&self) -> bool {
        self.block.body().argument("for_each").is_some()
    }
}

fn is_data_source(endpoint: &Endpoint) -> bool {
    endpoint
        .resource()
        .is_some_and(|resource| resource.mode == Mode::Data)
}

fn required<'a>(block: OutlinedBlock<'a>, name: &str) -> Result<Argument<'a>, Malformed> {
    block.body().argument(name).ok_or_else(|| Malformed {
        span: block.span(),
        message: format!("this `{}` block has no `{name}`", block.address()),
        error: None,
        help: "add it",
    })
}

/// `key_of` gives the key that an index stands for.
pub fn endpoint(
    argument: Argument,
    key_of: &dyn Fn(&Expression) -> Option<InstanceKey>,
) -> Result<Endpoint, Malformed> {
    let steps = argument
        .expression()
        .and_then(|address| steps_of(&address, key_of));
    steps
        .and_then(|steps| Endpoint::of_steps(&steps))
        .ok_or_else(|| Malformed {
            span: argument.span(),
            message: format!(
                "`{}` is not the address of a resource or a module",
                argument.name
            ),
            error: None,
            help: "write it without quotes or variables, as in `module.a.aws_vpc.main[0]`",
        })
}
