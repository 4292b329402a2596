//! Reads the arguments of a backend, and the environment variables that stand in for them.
//!
//! An argument that is set but cannot be evaluated is an error and never taken as unset, since
//! guessing could reach another account or skip a lock. No error quotes a value.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::config::backend::BackendConfig;
use crate::io::files;
use crate::syntax::eval::{Reason, Value};
use crate::value::path::slashed;
use crate::value::source::decode;

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn expand_home(path: &str) -> PathBuf {
    match path.strip_prefix("~/") {
        Some(rest) => env::home_dir().unwrap_or_default().join(rest),
        None => path.into(),
    }
}

/// A credential that may be given in a file. That is read at each use, since a token in it is renewed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Secret {
    Text(String),
    File(PathBuf),
}

impl Secret {
    /// Its text, without the white space around it.
    pub fn read(&self) -> anyhow::Result<String> {
        let text = match self {
            Self::Text(text) => text.clone(),
            Self::File(path) => {
                let bytes = files::read_text(path).with_context(|| slashed(path))?;
                decode(&bytes).into_owned()
            }
        };
        Ok(text.trim().to_owned())
    }
}

/// A path in an argument, as Terraform finds it when it runs in `root`.
pub fn path_from(root: &Path, path: String) -> String {
    if path.starts_with('~') {
        path
    } else {
        root.join(path).to_string_lossy().into_owned()
    }
}

/// The arguments of the block, or the attributes of an object in it. Each method takes the names
/// that one setting has had and reads the first that is set. `a.b` is the attribute `b` of `a`.
#[derive(Clone, Copy)]
pub enum ArgumentReader<'a> {
    Block(&'a BackendConfig),
    Object(&'a Value),
}

impl<'a> ArgumentReader<'a> {
    /// For a state that no block describes, so that only the environment counts.
    pub const EMPTY: Self = Self::Object(&Value::Null);

    fn get(self, name: &str) -> Option<&'a Value> {
        if let Some((outer, inner)) = name.split_once('.') {
            let object = self.get(outer)?;
            return if object.is_unknown() {
                Some(object)
            } else {
                Self::Object(object).get(inner)
            };
        }

        match self {
            Self::Block(backend) => backend.get(name),
            Self::Object(Value::Object(attributes)) => attributes.get(name),
            Self::Object(_) => None,
        }
    }

    /// As in Terraform, `null` and the empty string count as unset.
    pub fn value(self, names: &[&str]) -> Result<Option<&'a Value>, String> {
        for name in names {
            match self.get(name) {
                Some(Value::Unknown(why @ Reason::Disputed)) => {
                    return Err(format!("`{name}` depends on {why}"));
                }
                Some(Value::Unknown(why)) => {
                    return Err(format!("`{name}` depends on {why}, which is not evaluated"));
                }
                None | Some(Value::Null) => {}
                Some(Value::String(text)) if text.is_empty() => {}
                Some(value) => return Ok(Some(value)),
            }
        }
        Ok(None)
    }

    pub fn text(self, names: &[&str]) -> Result<Option<String>, String> {
        let Some(value) = self.value(names)? else {
            return Ok(None);
        };
        value
            .text()
            .map(Some)
            .map_err(|why| format!("`{}` is {why}", names[0]))
    }

    /// An argument, or else the first of some environment variables that is set.
    pub fn text_or_variable(
        self,
        name: &str,
        variables: &[&str],
    ) -> Result<Option<String>, String> {
        Ok(self
            .text(&[name])?
            .or_else(|| variables.iter().find_map(|name| variable(name))))
    }

    pub fn flag_or_variable(self, name: &str, variable: &str) -> Result<Option<bool>, String> {
        let text = self.text_or_variable(name, &[variable])?;
        Ok(text.map(|text| ["true", "t", "1"].contains(&text.to_lowercase().as_str())))
    }

    /// An object whose values are strings.
    pub fn map(self, names: &[&str]) -> Result<BTreeMap<String, String>, String> {
        let Some(Value::Object(entries)) = self.value(names)? else {
            return Ok(BTreeMap::new());
        };
        entries
            .iter()
            .map(|(key, value)| Ok((key.clone(), value.text()?)))
            .collect()
    }

    pub fn required(self, name: &str) -> Result<String, String> {
        self.text(&[name])?
            .ok_or_else(|| format!("the backend has no `{name}`; give it with --backend-config"))
    }

    /// A boolean that is false unless it is set.
    pub fn flag(self, names: &[&str]) -> Result<bool, String> {
        Ok(self.value(names)?.and_then(Value::as_bool).unwrap_or(false))
    }

    /// A list of strings. A single string, which the old names took, is a list of one.
    pub fn list(self, names: &[&str]) -> Result<Vec<String>, String> {
        match self.value(names)? {
            Some(Value::List(items)) => items.iter().map(|item| Ok(item.text()?)).collect(),
            Some(single) => Ok(vec![single.text()?]),
            None => Ok(Vec::new()),
        }
    }

    pub fn files(self, names: &[&str], root: &Path) -> Result<Vec<String>, String> {
        Ok(self
            .list(names)?
            .into_iter()
            .map(|path| path_from(root, path))
            .collect())
    }
}
