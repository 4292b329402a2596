//! Decides from its settings whether a pipeline job runs Terraform or OpenTofu, and which version.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::setting::PipelineSetting;
use super::versions::{self, RequestedVersion};
use super::{folders, script};
use crate::config::pins::Pin;
use crate::known::features::Feature;
use crate::value::path::{FilePath, normalize};
use crate::value::release::Tool;
use crate::value::source::{Source, Span};

/// The keys whose value is a script.
const SCRIPT_KEYS: [&str; 7] = [
    "run",
    "script",
    "bash",
    "pwsh",
    "powershell",
    "before_script",
    "inlineScript",
];

/// The subcommands that read or write a state.
const STATE_COMMANDS: [&str; 6] = ["init", "plan", "apply", "destroy", "import", "state"];

const VERSION_MANAGERS: [&str; 7] = [
    "tfenv", "tofuenv", "tenv ", "tfswitch", "asdf", "mise", "nix ",
];

/// The kind of file that a job was read from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Pipeline,
    /// It applies to its one folder, and to none below.
    AtlantisProject,
    Image,
}

/// A pipeline job that runs or installs Terraform or OpenTofu.
pub struct Job {
    pub name: String,
    /// Where it first runs the tool, or else where it first names a version.
    pub span: Span,
    pub pins: Vec<Pin>,
    /// Whether it runs whichever binary the runner has, or whichever is the newest.
    pub floats: bool,
    /// It applies to the roots at or below these. Empty if it works in a folder that is computed.
    pub folders: Vec<PathBuf>,
    pub(super) origin: Origin,
    /// The top of its repository.
    pub(super) repository: PathBuf,
    /// What its commands use that some release does not have.
    pub commands: Vec<CommandUse>,
}

pub struct CommandUse {
    /// The tool that the command runs.
    pub tool: Tool,
    pub feature: Feature<'static>,
    pub span: Span,
    /// The word that shows the feature, without its quotes.
    pub word: String,
    /// Whether the script goes on if the command fails.
    pub may_fail: bool,
}

impl Job {
    /// Whether `path`, as one of its commands is given it, may lead to `dir`.
    pub fn may_lead_to(&self, path: &str, dir: &FilePath) -> bool {
        let mut bases = self.folders.iter().chain([&self.repository]);
        bases.any(|base| normalize(&base.join(path)) == dir.real())
    }

    /// GitLab runs a job whose name starts with a dot only as part of one that extends it.
    pub fn is_template(&self) -> bool {
        self.name.starts_with('.')
    }

    /// Whether it works in this folder, or in one above it.
    pub fn runs_in(&self, dir: &FilePath) -> bool {
        let mut folders = self.folders.iter();
        let reaches_below = self.origin != Origin::AtlantisProject;
        folders.any(|own| dir.real() == own || (reaches_below && dir.real().starts_with(own)))
    }

    /// The same, but a job whose folder is computed may work in any of its repository.
    pub fn may_run_in(&self, dir: &FilePath) -> bool {
        self.runs_in(dir) || (self.folders.is_empty() && dir.real().starts_with(&self.repository))
    }

    /// A job of which nothing is known but the release that it has for a folder.
    pub(super) fn that_installs(origin: Origin, name: &str, pin: Pin, folder: PathBuf) -> Self {
        Self {
            name: name.to_owned(),
            span: pin.span.clone(),
            pins: vec![pin],
            floats: false,
            folders: vec![folder.clone()],
            origin,
            repository: folder,
            commands: Vec::new(),
        }
    }

    /// Reads a job, unless its own settings neither run the tool nor name a version of it.
    /// `inherited` holds the settings of the mappings around the job, nearest first.
    pub(super) fn read(
        source: &Arc<Source>,
        repository: &Path,
        name: &str,
        own: &[PipelineSetting],
        inherited: &[PipelineSetting],
    ) -> Option<Self> {
        let first_run = own.iter().find_map(|setting| tool_run(source, setting));
        let mut requested = versions::find(source, own);
        let commands: Vec<CommandUse> = own
            .iter()
            .flat_map(|setting| command_uses(source, setting))
            .collect();
        let span = first_run
            .as_ref()
            .or(requested.first().map(|version| &version.span))
            .or(commands.first().map(|command| &command.span))?
            .clone();

        // Of the inherited versions, only the nearest is in force.
        if requested.is_empty() {
            requested = versions::find(source, inherited);
            requested.truncate(1);
        }

        let pins = requested
            .iter()
            .filter_map(|version| Pin::parse(version.tool, version.span.clone(), version.text))
            .collect();
        let floats = first_run.is_some()
            && !own.iter().chain(inherited).any(may_choose_version)
            && requested.iter().all(RequestedVersion::is_newest);

        Some(Self {
            name: name.to_owned(),
            span,
            pins,
            floats,
            folders: folders::find(repository, own, inherited),
            origin: Origin::Pipeline,
            repository: repository.to_owned(),
            commands,
        })
    }
}

/// The place at which a setting runs the tool, as an Azure task or in a script.
fn tool_run(source: &Arc<Source>, setting: &PipelineSetting) -> Option<Span> {
    let text = setting.text();
    if setting.key == "task" {
        let runs_terraform = text.starts_with("TerraformTask") || text.starts_with("TerraformCLI");
        return runs_terraform.then(|| setting.span_of(source, text));
    }
    if !SCRIPT_KEYS.contains(&setting.key) {
        return None;
    }

    // Here any mention counts, such as that in `docker run IMAGE terraform plan`.
    let mut words = script::split(text).concat();
    words.retain(|word| !word.starts_with("-chdir"));

    let command = words.windows(2).find(|pair| {
        ["terraform", "tofu"].contains(&pair[0]) && STATE_COMMANDS.contains(&pair[1])
    })?;
    Some(setting.span_of(source, command[0]))
}

fn command_uses(source: &Arc<Source>, setting: &PipelineSetting) -> Vec<CommandUse> {
    if !SCRIPT_KEYS.contains(&setting.key) {
        return Vec::new();
    }

    let mut uses = Vec::new();
    for command in script::tool_commands(setting.text()) {
        for found in command.features() {
            uses.push(CommandUse {
                tool: command.tool,
                feature: found.feature,
                span: setting.span_of_slice(source, found.word),
                word: found.word.trim_matches(script::QUOTES).to_owned(),
                may_fail: command.may_fail,
            });
        }
    }
    uses
}

/// Whether a setting may fix the version in a way that the file does not show: through an image
/// other than HashiCorp's, a job that it extends, or a version manager.
fn may_choose_version(setting: &PipelineSetting) -> bool {
    let text = setting.text();
    let builds_on_unknown = ["image", "container", "extends"].contains(&setting.key)
        && !text.contains("hashicorp/terraform");

    builds_on_unknown
        || VERSION_MANAGERS
            .iter()
            .any(|manager| text.contains(manager))
}
