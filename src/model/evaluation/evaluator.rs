//! The instances of a root's modules, and the values in each. Every value is worked out once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::basis::{Based, Basis};
use super::expansion::Expansion;
use super::files::Disk;
use super::inputs::Inputs;
use crate::config::blocks::MergedBlock;
use crate::config::module::Module;
use crate::config::outline::Argument;
use crate::model::root::Root;
use crate::syntax::budget::Budget;
use crate::syntax::conversion::convert;
use crate::syntax::eval::Value;
use crate::value::addr::{InstanceKey, ModuleInstance};

pub struct Evaluator<'a> {
    pub root: &'a Root,
    pub inputs: &'a Inputs,
    pub(super) disk: &'a dyn Disk,
    pub(super) budget: Budget,
    /// What the value that is being worked out rests on so far.
    basis: RefCell<Basis>,
    top: Rc<Frame<'a>>,
    frames: RefCell<HashMap<ModuleInstance, Rc<Frame<'a>>>>,
}

/// One instance of a module.
pub struct Frame<'a> {
    pub address: ModuleInstance,
    /// The index of its module in the root's tree.
    pub node: usize,
    pub module: &'a Module,
    /// The instance that calls it, and the `module` block there.
    caller: Option<(Rc<Frame<'a>>, MergedBlock<'a>)>,
    /// These two go by the address of a block.
    values: RefCell<HashMap<&'a str, Rc<Based<Value>>>>,
    expansions: RefCell<HashMap<&'a str, Rc<Based<Expansion>>>>,
}

/// Where an expression stands.
pub struct Scope<'e, 'a> {
    pub(super) evaluator: &'e Evaluator<'a>,
    pub(super) frame: &'e Rc<Frame<'a>>,
    /// The instance of the block in which the expression stands, for `count` and `each`.
    pub(super) instance: Option<(&'e Based<Expansion>, &'e InstanceKey)>,
}

impl<'a> Frame<'a> {
    fn new(
        root: &'a Root,
        node: usize,
        address: ModuleInstance,
        caller: Option<(Rc<Self>, MergedBlock<'a>)>,
    ) -> Rc<Self> {
        Rc::new(Self {
            address,
            node,
            module: &root.tree.nodes[node].module,
            caller,
            values: RefCell::default(),
            expansions: RefCell::default(),
        })
    }

    pub fn call(&self, name: &str) -> Option<MergedBlock<'a>> {
        self.module.blocks().at(&format!("module.{name}"))
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(root: &'a Root, inputs: &'a Inputs, disk: &'a dyn Disk) -> Self {
        Self {
            root,
            inputs,
            disk,
            budget: Budget::default(),
            basis: RefCell::default(),
            top: Frame::new(root, 0, ModuleInstance::default(), None),
            frames: RefCell::default(),
        }
    }

    /// The root module.
    pub fn top(&self) -> Rc<Frame<'a>> {
        Rc::clone(&self.top)
    }

    /// An instance of a called module, whether or not the call has that key. None if it was not read whole.
    pub fn child(
        &self,
        caller: &Rc<Frame<'a>>,
        name: &str,
        key: InstanceKey,
    ) -> Option<Rc<Frame<'a>>> {
        let tree = &self.root.tree;
        let node = *tree.nodes[caller.node]
            .children
            .get(name)
            .filter(|&&node| tree.is_whole(node))?;
        let address = caller.address.child(name, key);

        if let Some(frame) = self.frames.borrow().get(&address) {
            return Some(Rc::clone(frame));
        }
        let frame = Frame::new(
            self.root,
            node,
            address.clone(),
            Some((Rc::clone(caller), caller.call(name)?)),
        );
        self.frames.borrow_mut().insert(address, Rc::clone(&frame));
        Some(frame)
    }

    /// The instances of a resource or a call.
    pub fn expansion(&self, frame: &Rc<Frame<'a>>, block: MergedBlock<'a>) -> Rc<Based<Expansion>> {
        let address = block.first().address();
        if let Some(known) = frame.expansions.borrow().get(address) {
            return Rc::clone(known);
        }

        let expansion = Rc::new(self.expand(frame, block));
        frame
            .expansions
            .borrow_mut()
            .insert(address, Rc::clone(&expansion));
        expansion
    }

    /// The same for a block that shares its address with others, such as an `import`.
    pub fn expand(&self, frame: &Rc<Frame<'a>>, block: MergedBlock<'a>) -> Based<Expansion> {
        let value_of = |argument| self.evaluate(frame, argument, None);

        self.tracked(|| {
            if let Some(count) = block.argument("count") {
                Expansion::Count(value_of(count).as_count().ok())
            } else if let Some(collection) = block.argument("for_each") {
                let expand = if block.first().address() == "import" {
                    Expansion::of_import
                } else {
                    Expansion::for_each
                };
                expand(value_of(collection))
            } else {
                Expansion::Single(
                    block
                        .lifecycle("enabled")
                        .map_or(Some(true), |flag| value_of(flag).as_bool()),
                )
            }
        })
    }

    /// Does some work in the scope of one instance of a block.
    pub fn in_instance<T>(
        &self,
        frame: &Rc<Frame<'a>>,
        instance: (&Based<Expansion>, &InstanceKey),
        work: impl FnOnce(&Scope<'_, 'a>) -> T,
    ) -> Based<T> {
        self.tracked(|| {
            work(&Scope {
                evaluator: self,
                frame,
                instance: Some(instance),
            })
        })
    }

    fn evaluate(
        &self,
        frame: &Rc<Frame<'a>>,
        argument: Argument,
        instance: Option<(&Based<Expansion>, &InstanceKey)>,
    ) -> Value {
        let scope = Scope {
            evaluator: self,
            frame,
            instance,
        };
        scope.value_of(argument)
    }

    /// Records that the value which is being worked out rests on `basis`.
    pub(super) fn rest_on(&self, basis: &Basis) {
        self.basis.borrow_mut().add(basis);
    }

    fn tracked<T>(&self, work: impl FnOnce() -> T) -> Based<T> {
        self.budget.renew();
        let outer = self.basis.take();
        let value = work();
        Based {
            value,
            basis: self.basis.replace(outer),
        }
    }

    /// The value of a local, a variable or an output.
    pub(super) fn named_value(
        &self,
        frame: &Rc<Frame<'a>>,
        block: MergedBlock<'a>,
    ) -> Rc<Based<Value>> {
        let address = block.first().address();
        if let Some(known) = frame.values.borrow().get(address) {
            return Rc::clone(known);
        }

        let value = Rc::new(self.tracked(|| {
            let is_sensitive = block
                .argument("sensitive")
                .is_some_and(|flag| flag.constant().as_bool() != Some(false));
            let argument = match address.split_once('.') {
                Some(("local", _)) => block.local_value(),
                _ if is_sensitive => None,
                Some(("var", name)) => return self.variable(frame, name, block),
                _ => block.argument("value"),
            };
            argument.map_or_else(
                || Value::unknown(address),
                |argument| self.evaluate(frame, argument, None),
            )
        }));
        frame.values.borrow_mut().insert(address, Rc::clone(&value));
        value
    }

    fn variable(&self, frame: &Frame<'a>, name: &str, block: MergedBlock<'a>) -> Value {
        let constraint = block.argument("type");
        let given = match &frame.caller {
            Some((caller, call)) => call.argument(name).map(|argument| {
                let key = &frame.address.0[caller.address.0.len()].key;
                self.evaluate(
                    caller,
                    argument,
                    Some((&self.expansion(caller, *call), key)),
                )
            }),
            None => self.input(name, constraint),
        };

        let refuses_null = block
            .argument("nullable")
            .is_some_and(|flag| flag.constant().as_bool() == Some(false));
        let given = given.filter(|value| !(refuses_null && *value == Value::Null));
        let Some(value) = given.or_else(|| block.argument("default").map(Argument::constant))
        else {
            return Value::unknown(format!("var.{name}"));
        };

        match constraint.map(Argument::expression) {
            Some(Some(constraint)) => convert(value, &constraint),
            Some(None) => Value::unknown(format!("the type of var.{name}")),
            None => value,
        }
    }

    /// None if the run leaves the root's variable to its default.
    fn input(&self, name: &str, constraint: Option<Argument>) -> Option<Value> {
        let given = self.inputs.variables.get(name);
        self.rest_on(&Basis {
            guessed: (given.is_none() || self.inputs.may_be_overridden).then(|| name.into()),
            is_private: given.is_some_and(|given| given.is_private),
        });

        match given {
            Some(given) => Some(given.read(constraint)),
            None => self
                .inputs
                .is_open
                .then(|| Value::unknown(format!("var.{name}"))),
        }
    }
}
