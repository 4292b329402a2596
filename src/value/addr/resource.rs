//! The addresses of modules and resources as a configuration declares them, with no instance keys.

use std::fmt;

/// The names of the module calls that lead to a module. It is empty for the root module.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModulePath(pub Vec<String>);

impl ModulePath {
    /// The path of the module that this one calls under the name `call`.
    pub fn child(&self, call: &str) -> Self {
        let mut calls = self.0.clone();
        calls.push(call.to_owned());
        Self(calls)
    }

    /// What stands before an address in this module: `module.a.module.b.`, or nothing for the root.
    pub fn prefix(&self) -> String {
        self.0
            .iter()
            .map(|call| format!("module.{call}."))
            .collect()
    }
}

impl fmt::Display for ModulePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.prefix().strip_suffix('.').unwrap_or("the root module"))
    }
}

/// The kind of block that declares a resource. `Managed` is a `resource` block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
    Action,
}

/// A resource within its module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceAddr {
    pub mode: Mode,
    /// The resource type, such as `aws_instance`.
    pub kind: Box<str>,
    pub name: Box<str>,
}

impl ResourceAddr {
    pub fn new(mode: Mode, kind: &str, name: &str) -> Self {
        Self {
            mode,
            kind: kind.into(),
            name: name.into(),
        }
    }

    /// The local provider name of a resource that gives none: its type up to the first `_`.
    pub fn implied_provider(&self) -> &str {
        self.kind.split('_').next().unwrap_or_default()
    }
}

impl fmt::Display for ResourceAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.mode {
            Mode::Managed => "",
            Mode::Data => "data.",
            Mode::Ephemeral => "ephemeral.",
            Mode::Action => "action.",
        };
        write!(f, "{prefix}{}.{}", self.kind, self.name)
    }
}
