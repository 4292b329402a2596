//! What the references and functions of an expression mean in one instance of a module.

use std::path::Path;
use std::rc::Rc;

use super::basis::Basis;
use super::evaluator::{Frame, Scope};
use super::expansion::Expansion;
use super::files;
use crate::config::blocks::MergedBlock;
use crate::config::outline::Argument;
use crate::syntax::budget::Budget;
use crate::syntax::eval::{EvalScope, Reason, Value};
use crate::syntax::functions;
use crate::value::addr::InstanceKey;
use crate::value::limits::LOOP_ROUNDS;
use crate::value::path::{relative, slashed};

const PROVIDER: &str = "what a provider computes";

impl<'a> Scope<'_, 'a> {
    pub fn value_of(&self, argument: Argument) -> Value {
        self.evaluator.budget.step(|| argument.evaluate(self))
    }

    /// None for what is not declared or not known.
    fn look_up(&self, root: &str, keys: &[String]) -> Option<Value> {
        let (name, rest) = keys.split_first()?;
        let block = |address: String| self.frame.module.blocks().at(&address);

        match (root, name.as_str()) {
            ("count" | "each", _) => self.repetition(name, rest),
            ("path", _) => self.path(name).map(Value::String),
            ("terraform" | "tofu", "workspace") => {
                self.evaluator.inputs.workspace.clone().map(Value::String)
            }
            ("var" | "local", _) => {
                Some(self.named_value(self.frame, block(format!("{root}.{name}"))?, rest))
            }
            ("module", _) => self.of_call(name, rest),
            ("data", _) => {
                self.instances_of(block(format!("data.{name}.{}", rest.first()?))?, &rest[1..])
            }
            _ => self.instances_of(block(format!("{root}.{name}"))?, rest),
        }
    }

    fn named_value(&self, frame: &Rc<Frame<'a>>, block: MergedBlock<'a>, keys: &[String]) -> Value {
        let known = self.evaluator.named_value(frame, block);
        self.evaluator.rest_on(&known.basis);

        // A value that fails stops the plan, and no `try()` around a reference to it catches that.
        match &known.value {
            Value::Unknown(why) if why.is_failure() => Value::unknown(block.first().address()),
            value => value.part(keys),
        }
    }

    fn repetition(&self, name: &str, keys: &[String]) -> Option<Value> {
        let (expansion, key) = self.instance?;
        self.evaluator.rest_on(&expansion.basis);

        match (name, key) {
            ("index" | "key", InstanceKey::Index(index)) => Some(Value::Number(index.to_string())),
            ("key", InstanceKey::Name(text)) => Some(Value::String(text.to_string())),
            ("value", _) => Some(expansion.value.each_value(key)?.part(keys)),
            _ => None,
        }
    }

    /// Terragrunt runs a root in a copy, whose paths and files are other ones.
    fn working_folder(&self) -> Option<&'a Path> {
        let root = self.evaluator.root;
        root.dir.on_disk().filter(|_| root.unit.is_none())
    }

    fn path(&self, name: &str) -> Option<String> {
        let working_folder = self.working_folder()?;
        let folder = match name {
            "root" => working_folder,
            "module" => self.frame.module.dir.on_disk()?,
            _ => return None,
        };
        Some(if folder == working_folder {
            ".".to_owned()
        } else {
            slashed(&relative(folder, working_folder))
        })
    }

    fn of_call(&self, name: &str, keys: &[String]) -> Option<Value> {
        let call = self.frame.call(name)?;
        let expansion = self.evaluator.expansion(self.frame, call);

        match pick(&expansion.value, keys) {
            Some((key, [output, rest @ ..])) if expansion.value.has(&key) == Some(true) => {
                self.evaluator.rest_on(&expansion.basis);
                let callee = self.evaluator.child(self.frame, name, key)?;
                let block = callee.module.blocks().at(&format!("output.{output}"))?;
                Some(self.named_value(&callee, block, rest))
            }
            _ => self.instances_of(call, keys),
        }
    }

    /// Only the keys of a resource are known, which is enough to count it or to repeat another for it.
    fn instances_of(&self, block: MergedBlock<'a>, keys: &[String]) -> Option<Value> {
        let expansion = self.evaluator.expansion(self.frame, block);
        if matches!(expansion.value, Expansion::Single(_)) {
            return None;
        }
        self.evaluator.rest_on(&expansion.basis);

        if !keys.is_empty() {
            let (key, _) = pick(&expansion.value, keys)?;
            return (!expansion.value.has(&key)?).then_some(Value::Unknown(Reason::Fails));
        }
        match &expansion.value {
            Expansion::Count(Some(count)) if *count <= LOOP_ROUNDS => {
                Some(Value::List(vec![Value::unknown(PROVIDER); *count]))
            }
            Expansion::ForEach(Some(entries)) => {
                let names = entries.keys().filter_map(InstanceKey::as_name);
                Some(Value::Object(
                    names
                        .map(|name| (name.to_owned(), Value::unknown(PROVIDER)))
                        .collect(),
                ))
            }
            _ => None,
        }
    }
}

/// The instance that the first of `keys` picks, if the block has several, and the keys that are left.
fn pick<'k>(expansion: &Expansion, keys: &'k [String]) -> Option<(InstanceKey, &'k [String])> {
    let key = match expansion {
        Expansion::Single(_) => return Some((InstanceKey::None, keys)),
        Expansion::Count(_) => InstanceKey::Index(keys.first()?.parse().ok()?),
        Expansion::ForEach(_) => InstanceKey::name(keys.first()?),
    };
    Some((key, &keys[1..]))
}

impl EvalScope for Scope<'_, '_> {
    fn reference(&self, root: &str, keys: &[String]) -> Value {
        let look_up = || {
            self.look_up(root, keys)
                .unwrap_or_else(|| Value::unknown(PROVIDER))
        };
        self.evaluator.budget.measure(look_up)
    }

    fn call(&self, name: &str, arguments: Vec<Value>) -> Value {
        if matches!(name, "file" | "sensitive") {
            self.evaluator.rest_on(&Basis {
                is_private: true,
                ..Basis::default()
            });
        }

        self.evaluator.budget.measure(|| {
            functions::call(name, &arguments)
                .or_else(|| {
                    files::call(self.evaluator.disk, self.working_folder(), name, &arguments)
                })
                .unwrap_or_else(|| Value::unknown(format!("{name}()")))
        })
    }

    fn budget(&self) -> Option<&Budget> {
        Some(&self.evaluator.budget)
    }

    fn is_exact(&self) -> bool {
        true
    }
}
