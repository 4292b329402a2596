//! Takes one root through the binary's commands, once for each of its states, and records the result.
//!
//! The copy is made once, and each run puts its own state, workspace and variables into it.

use std::collections::HashSet;
use std::path::PathBuf;

use super::blame::Blame;
use super::cases::{Case, cases_of, why_incomplete};
use super::causes::Stop;
use super::diagnostics::{Diagnostic, Validation};
use super::file_copy::FileCopy;
use super::init::{Init, Providers};
use super::options::VerifyOptions;
use super::places::Places;
use super::providers::{ProviderStore, plugin_dir};
use super::runner::Runner;
use super::scratch::{self, Scratch};
use super::working_copy::WorkingCopy;
use super::{plan, provider_blocks, unit, variables};
use crate::config::names::DATA_DIR;
use crate::load::{Overlay, Session};
use crate::model::Model;
use crate::model::root::Root;
use crate::model::schema::{self, StoredMisfit};
use crate::model::stored::StateFile;
use crate::model::verification::{Depth, Obstacle, Refusal, Stage, Verification};
use crate::state;
use crate::state::rewrite::Rewrite;
use crate::value::hash::Fingerprint;
use crate::value::path::FilePath;
use crate::value::source::Encoding;

/// What all the roots of a run share.
#[derive(Clone, Copy)]
pub struct Workshop<'a> {
    pub options: &'a VerifyOptions,
    pub scratch: &'a Scratch,
    pub store: &'a ProviderStore<'a>,
    pub session: &'a Session<'a>,
    pub model: &'a Model,
    pub overlay: &'a Overlay,
}

struct RootRun<'a> {
    shop: Workshop<'a>,
    root: &'a Root,
    copy: WorkingCopy,
    runner: Runner,
    result: &'a mut Verification,
    /// Why no plan would be the real one, whatever the state.
    plan_obstacle: Option<Obstacle>,
    has_own_providers: bool,
    /// The settings with which `validate` has passed. It evaluates `terraform.workspace`, and some
    /// releases let a variable choose a module.
    validated: HashSet<Settings>,
}

#[derive(PartialEq, Eq, Hash)]
struct Settings {
    workspace: String,
    var_files: Vec<Option<PathBuf>>,
}

pub fn verify(shop: Workshop, root: &Root, is_rehearsal: bool) -> Verification {
    let mut result = Verification {
        binary: shop.options.binary.release.clone(),
        is_rehearsal,
        passed: None,
        refusals: Vec::new(),
        misfits: Vec::new(),
        obstacle: None,
        planned: Vec::new(),
    };

    match RootRun::new(shop, root, &mut result) {
        Ok(run) => run.all_cases(),
        Err(obstacle) => result.obstacle = Some(obstacle),
    }

    if !shop.options.shows_details {
        let of_refusals = result.refusals.iter_mut().map(|found| &mut found.detail);
        let of_obstacle = result.obstacle.iter_mut().map(|found| &mut found.detail);
        of_refusals.chain(of_obstacle).for_each(|text| *text = None);
    }
    result
}

impl<'a> RootRun<'a> {
    fn new(
        shop: Workshop<'a>,
        root: &'a Root,
        result: &'a mut Verification,
    ) -> Result<Self, Obstacle> {
        let options = shop.options;
        if let Some(obstacle) = unit::obstacle(root).or_else(|| other_patch(options, root)) {
            return Err(obstacle);
        }

        let files = FileCopy::new(shop.scratch, shop.session.options, shop.overlay)?;
        let copy = WorkingCopy::make(root, files, options.depth)?;
        let mut runner = Runner::new(
            &options.binary.path,
            shop.scratch,
            copy.working_dir.clone(),
            options.time_limit,
        )?;

        Ok(Self {
            plan_obstacle: variables::set_inputs(&mut runner, shop.session, root),
            shop,
            root,
            copy,
            runner,
            result,
            has_own_providers: false,
            validated: HashSet::new(),
        })
    }

    fn all_cases(mut self) {
        let mut passed = Some(self.shop.options.depth);

        for case in cases_of(self.shop.model, self.shop.session.policy, self.root) {
            let mut reached = None;
            let is_for_all_cases = match self.run_case(&case, &mut reached) {
                Ok(()) => false,
                Err(stop) => self.record(stop, &case),
            };

            passed = passed.min(reached);
            if is_for_all_cases {
                break;
            }
        }

        self.result.passed = passed.filter(|_| self.result.refusals.is_empty());
        let _ = scratch::remove(&self.runner.own_dir);
    }

    fn run_case(&mut self, case: &Case, reached: &mut Option<Depth>) -> Result<(), Stop> {
        let bytes = case.state.map(|file| self.bytes_of(file)).transpose()?;
        self.copy.put_state(&case.workspace, bytes.as_deref())?;
        self.runner.set("TF_WORKSPACE", &case.workspace);
        let settings = Settings {
            workspace: case.workspace.clone(),
            var_files: self.put_var_files(case)?,
        };

        self.init(case)?;
        if !self.validated.contains(&settings) {
            self.validate()?;
            self.validated.insert(settings);
        }
        if let Some((file, bytes)) = case.state.zip(bytes) {
            let misfits = self.misfits_in(file, &bytes)?;
            if !misfits.is_empty() {
                self.result.misfits.extend(
                    misfits
                        .into_iter()
                        .map(|misfit| (file.path.clone(), misfit)),
                );
                return Ok(());
            }
        }
        *reached = Some(Depth::Validate);

        if self.shop.options.depth == Depth::Plan {
            self.plan(case)?;
            *reached = Some(Depth::Plan);
        }
        Ok(())
    }

    /// The state as it is stored, with the planned repair made.
    fn bytes_of(&self, file: &StateFile) -> Result<Vec<u8>, Obstacle> {
        let wanted = &file.snapshot.document;
        let store = self.shop.session.store(&file.path, None);

        let bytes = store.bytes().map_err(|error| unreadable(file, &error))?;
        if Fingerprint::of(&bytes) != wanted.fingerprint {
            let cause = format!("{} has changed since it was read", file.path);
            return Err(Obstacle::new(cause, "run it again"));
        }
        if !self.shop.overlay.states.contains_key(&file.path) || wanted.encoding != Encoding::Utf8 {
            return Ok(bytes);
        }

        let bytes =
            state::mend::as_mended(bytes, wanted).map_err(|error| unreadable(file, &error))?;
        let before = state::parse(&bytes);
        Rewrite::new(&bytes, &before, wanted)
            .and_then(|rewrite| rewrite.apply(bytes))
            .map_err(|error| unreadable(file, &error))
    }

    fn put_var_files(&mut self, case: &Case) -> Result<Vec<Option<PathBuf>>, Obstacle> {
        let session = self.shop.session;
        let working_dir = &session.options.naming.working_dir;

        let patterns = session.options.var_files.iter();
        let found: Vec<_> = patterns
            .map(|pattern| pattern.find(self.root, case.environment, &case.workspace, working_dir))
            .collect();
        variables::put_files(&mut self.copy, session, &found)?;
        Ok(found)
    }

    fn init(&mut self, case: &Case) -> Result<(), Stop> {
        let mut init = Init {
            root: self.root,
            state: case.state,
            store: self.shop.store,
            scratch: self.shop.scratch,
            runner: &mut self.runner,
        };

        let providers = if self.has_own_providers {
            init.run_plain_again()?
        } else {
            init.run()?
        };
        self.has_own_providers = matches!(providers, Providers::Own);
        self.runner.use_plugin_tls(!providers.are_hashicorps());
        Ok(())
    }

    fn validate(&mut self) -> Result<(), Stop> {
        let mut errors = self.errors_of_validate()?;
        if errors.is_empty() {
            return Ok(());
        }

        if provider_blocks::empty_refused(&self.copy.working_dir, &self.copy.top, &errors)? {
            let mut more = self.errors_of_validate().unwrap_or_default();
            more.retain(|error| !error.block.starts_with("provider "));
            errors.extend(more);
        }
        Err(Stop::Errors(Stage::Validate, errors))
    }

    fn errors_of_validate(&mut self) -> Result<Vec<Diagnostic>, Stop> {
        // An error that only a test has stops neither `plan` nor `apply`.
        let mut arguments = vec!["validate", "-json", "-no-color"];
        let binary = &self.shop.options.binary.release;
        if binary.is_from(binary.tool, 1, 6) {
            arguments.push("-no-tests");
        }

        let output = self.runner.run(&arguments)?;
        match output.json::<Validation>().map(Validation::errors) {
            Some(errors) if errors.is_empty() == output.status.success() => Ok(errors),
            _ => Err(Stop::of(Stage::Validate, &output)),
        }
    }

    /// `validate` never opens the state. `show -json` does, but it also fails on an older schema version.
    fn misfits_in(&self, file: &StateFile, bytes: &[u8]) -> Result<Vec<StoredMisfit>, Obstacle> {
        let folder = plugin_dir(&self.runner.working_dir, &self.result.binary);
        let folder = FilePath::new(folder, DATA_DIR.to_owned());
        let mut misfits = Vec::new();

        for (provider, entries) in self.root.entries_to_read(file) {
            let found = self.shop.session.installed_schema(&folder, &provider);
            let schema = found
                .unwrap_or_else(|| Err("`init` installed no package of it".to_owned()))
                .map_err(|why| {
                    let cause = format!(
                        "the schema of {} could not be read: {why}",
                        provider.short()
                    );
                    Obstacle::new(cause, "run `providers schema -json` by hand to see why")
                })?;

            let values = file
                .state()
                .map(|state| schema::unreadable_values(&schema, state, bytes));
            misfits.extend(schema::stored_misfits(
                &schema,
                &self.root.release,
                &entries,
                &values.unwrap_or_default(),
            ));
        }
        Ok(misfits)
    }

    /// A plan with no state in place of one that was not read would create everything, and prove nothing.
    fn plan(&mut self, case: &Case) -> Result<(), Stop> {
        if let Some(obstacle) = &self.plan_obstacle {
            return Err(obstacle.clone().into());
        }
        let not_read = why_incomplete(self.shop.model, self.root);

        if case.state.is_some() || not_read.is_none() {
            let state = case.state.map(|file| &file.path);
            let planned = plan::run(&mut self.runner, &self.result.binary, state)?;
            self.result.planned.extend(planned);
        }

        match not_read {
            None => Ok(()),
            Some(why) => Err(Stop::Obstacle(Obstacle::new(
                format!("a plan needs its state, which was not read: {why}"),
                "have the state read, as with --remote, or use plain --verify",
            ))),
        }
    }

    /// Returns whether the root's other cases would end in the same way, or have lost their copy.
    fn record(&mut self, stop: Stop, case: &Case) -> bool {
        let (stage, errors) = match stop {
            Stop::Errors(stage, errors) => (stage, errors),
            Stop::Obstacle(obstacle) => {
                self.result.obstacle.get_or_insert(obstacle);
                return self.validated.is_empty();
            }
        };

        let blame = Blame {
            places: Places {
                session: self.shop.session,
                overlay: self.shop.overlay,
                root: self.root,
                copy: &self.copy,
            },
        };

        let mut refusals = Vec::new();
        let mut has_obstacle = false;
        for error in &errors {
            match blame.obstacle(stage, error, case) {
                Some(obstacle) => {
                    self.result.obstacle.get_or_insert(obstacle);
                    has_obstacle = true;
                }
                None => refusals.push(blame.refusal(stage, error, case)),
            }
        }

        // What `init` lacks leads to further errors, which do not say so.
        if has_obstacle && stage == Stage::Init {
            refusals.clear();
        }
        let is_about_state = refusals.iter().any(|refusal| refusal.state.is_some());
        for refusal in refusals {
            let mut earlier = self.result.refusals.iter();
            if !earlier.any(|earlier| is_same_cause(earlier, &refusal)) {
                self.result.refusals.push(refusal);
            }
        }
        stage == Stage::Validate || (self.validated.is_empty() && !is_about_state)
    }
}

/// Several errors at one character have one cause, and so have all that follow a wrong encoding.
fn is_same_cause(a: &Refusal, b: &Refusal) -> bool {
    let is_same_place =
        a.location.position == b.location.position && (a.lines.is_some() || a.summary == b.summary);

    a.location.path == b.location.path
        && (is_same_place || a.summary == "Invalid character encoding")
        && (&a.in_module, &a.provider, &a.state) == (&b.in_module, &b.provider, &b.state)
}

fn unreadable(file: &StateFile, error: &anyhow::Error) -> Obstacle {
    let cause = format!("{} could not be copied: {error:#}", file.path);
    Obstacle::new(cause, "run it again")
}

/// The binary may be an older or newer patch than the target, and a constraint can tell them apart.
fn other_patch(options: &VerifyOptions, root: &Root) -> Option<Obstacle> {
    let binary = &options.binary.release;
    let terms = root.core_terms();
    let is_excluded = terms
        .iter()
        .any(|term| !term.constraint.allows(&binary.version));

    (is_excluded && !root.excludes_release()).then(|| {
        Obstacle::new(
            format!("its required_version allows the target, but not {binary}"),
            "name a binary of exactly the target's version with --binary",
        )
    })
}
