//! The arguments of every subcommand. `settings` checks them and joins them with the settings file.
//!
//! The doc comments here are the text of `--help`. Every flag is released, so none may be removed.
//! An everyday flag has no heading, and so comes first.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum, ValueHint};

use super::report_file::ReportFile;
use crate::backends::{RemoteUrl, s3};
use crate::known::backends::READ_IN_PLACE;
use crate::model::policy::{Locking, SchemaMode};
use crate::model::upgrade::Upgrades;
use crate::model::verification::Depth;
use crate::output::Format;
use crate::output::inventory::InventoryFormat;
use crate::value::addr::{Mapping, ProviderSource};
use crate::value::platform::Platform;
use crate::value::release::Target;
use crate::value::shell::Shell;
use crate::value::wanted::WantedVersion;

/// Says what would fail or be destroyed in a Terraform or OpenTofu estate, before any plan, and repairs it.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  terraform-doctor scan                  check everything below this folder
  terraform-doctor inventory             count the versions that it runs
  terraform-doctor scan --target 1.15    list what blocks an upgrade
  terraform-doctor fix                   show the repairs, ask, and make them

Exit status: 0 for nothing to report, 1 for findings or pending changes, 2 if the job could not be done."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Say what will break and why; writes nothing
    #[command(after_help = "\
Examples:
  terraform-doctor scan --changed-since origin/main --format github
  terraform-doctor scan --platform linux_amd64,darwin_arm64 --online
  terraform-doctor scan --schemas --upgrade=aws@6 --online
  terraform-doctor scan --remote envs/
  terraform-doctor scan --verify --binary ~/bin/terraform-1.15
  terraform-doctor scan s3://my-states/ --dynamodb-table locks")]
    Scan(RunArgs),
    /// Say which tools, providers, modules and backends the roots use, and how far a move has come; writes nothing
    #[command(after_help = "\
Examples:
  terraform-doctor inventory
  terraform-doctor inventory --target 1.15 --format html > estate.html
  terraform-doctor inventory --remote --format csv > estate.csv")]
    Inventory(InventoryArgs),

    /// Show what fix would change, and Terraform's commands that do the same; writes nothing
    #[command(after_help = "\
Examples:
  terraform-doctor plan envs/prod
  terraform-doctor plan downloaded.tfstate --config-dir envs/prod")]
    Plan(RunArgs),
    /// Show the plan, ask, and apply it
    #[command(after_help = "\
Examples:
  terraform-doctor fix --target 1.15 --move-pins
  terraform-doctor fix --verify=plan --var-file prod.tfvars
  terraform-doctor fix --map foo=acme/foo
  terraform-doctor fix --upgrade --online
  terraform-doctor fix --upgrade=aws@6 --move-pins --schemas --online
  terraform-doctor fix --platform linux_amd64,windows_amd64 --online --yes
  terraform-doctor fix downloaded.tfstate --config-dir envs/prod --workspace staging
  terraform-doctor fix --remote --select s3-digest-mismatch envs/prod")]
    Fix(RunArgs),
    /// List the stored versions and backups of one state, with what changed in each; writes nothing
    #[command(after_help = "\
Examples:
  terraform-doctor history
  terraform-doctor history envs/prod --workspace blue --limit 30
  terraform-doctor history s3://my-states/prod.tfstate --format json")]
    History(HistoryArgs),

    /// Show how a version or a file differs from a state, ask, and put it in the state's place
    #[command(after_help = "\
Examples:
  terraform-doctor restore --from errored.tfstate
  terraform-doctor restore envs/prod --from 3sL4kqtJlcpXroDTDmJ
  terraform-doctor restore s3://my-states/prod.tfstate --dynamodb-table locks --from mended.tfstate")]
    Restore(RestoreArgs),

    /// Print the MD5 that the S3 backend expects in DynamoDB
    #[command(after_help = "\
Examples:
  terraform-doctor digest edited.tfstate --config-dir envs/prod
  terraform-doctor digest edited.tfstate --s3-location s3://my-states/prod.tfstate --dynamodb-table locks
  terraform-doctor digest s3://my-states/prod.tfstate --dynamodb-table locks")]
    Digest(DigestArgs),
    /// Describe one rule in full, or list them all
    #[command(
        after_help = "Examples:\n  terraform-doctor explain\n  terraform-doctor explain state-legacy-provider"
    )]
    Explain {
        rule: Option<String>,
        #[arg(long, value_enum, default_value = "text")]
        format: ManualFormat,
    },
    /// Print a completion script for a shell
    #[command(
        after_help = "Examples:\n  terraform-doctor completions bash > ~/.local/share/bash-completion/completions/terraform-doctor"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ManualFormat {
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PlainFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Never,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LockfileMode {
    /// Plain `init`
    Default,
    /// `init -lockfile=readonly`
    Readonly,
}

#[derive(Args)]
pub struct DigestArgs {
    /// A state file, `-` for stdin, or s3://bucket/key
    #[arg(value_hint = ValueHint::FilePath)]
    pub input: PathBuf,
    #[arg(long, value_enum, default_value = "text")]
    pub format: PlainFormat,
    #[command(flatten)]
    pub state: StateArgs,
}

#[derive(Args)]
pub struct InventoryArgs {
    /// Folders [default: .]
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,
    /// The form of the inventory
    #[arg(long, value_enum, default_value = "text")]
    pub format: InventoryFormat,
    /// Show every version, with the names of its roots
    #[arg(long, short)]
    pub all: bool,
    #[command(flatten)]
    pub check: CheckArgs,
    #[command(flatten)]
    pub lookup: LookupArgs,
    #[command(flatten)]
    pub state: StateArgs,
}

#[derive(Args)]
pub struct HistoryArgs {
    /// How many versions to show, newest first
    #[arg(long, value_name = "N", default_value = "10")]
    pub limit: NonZeroUsize,
    #[command(flatten)]
    pub target: OneStateArgs,
}

#[derive(Args)]
pub struct RestoreArgs {
    /// An id that `history` shows, or a file
    #[arg(long, value_name = "VERSION|FILE", allow_hyphen_values = true)]
    pub from: String,
    /// Accept another lineage, or a plain state in the place of an encrypted one
    #[arg(long)]
    pub force: bool,
    /// Do not ask
    #[arg(long, short, visible_alias = "auto-approve")]
    pub yes: bool,
    /// With false, write a remote state without locking it
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, hide_possible_values = true)]
    pub lock: Option<bool>,
    /// How long to wait for a lock, such as 30s or 5m [default: 0s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub lock_timeout: Option<Duration>,
    #[command(flatten)]
    pub target: OneStateArgs,
}

#[derive(Args)]
pub struct OneStateArgs {
    /// A root's folder, a state file, or an s3://, gs:// or az:// address
    #[arg(value_name = "ROOT|ADDRESS", default_value = ".", value_hint = ValueHint::AnyPath)]
    pub input: PathBuf,
    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    pub format: PlainFormat,
    /// Show long lists whole
    #[arg(long, short)]
    pub all: bool,
    /// Where our backups are kept, if not in the usual place
    #[arg(long, value_name = "DIR")]
    pub backup_dir: Option<PathBuf>,
    #[command(flatten)]
    pub state: StateArgs,
}

/// `scan`, `plan` and `fix` take the same options, so that a command line needs only its first word changed.
#[derive(Args)]
pub struct RunArgs {
    /// Folders, state or lock files of any name, `-` for stdin, or an s3://, gs:// or az:// address, with a final / for a prefix [default: .]
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub check: CheckArgs,
    #[command(flatten)]
    pub verify: VerifyArgs,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub lookup: LookupArgs,
    #[command(flatten)]
    pub state: StateArgs,
    #[command(flatten)]
    pub write: WriteArgs,
}

#[derive(Args, Default)]
#[command(next_help_heading = "What to check")]
pub struct CheckArgs {
    /// The release to judge against: 1.9, terraform@1.9.8, tofu or tofu@1.11 [default: the newest of each root's tool]
    #[arg(long, value_name = "RELEASE", help_heading = None)]
    pub target: Option<Target>,
    /// Platforms that every lock file must cover
    #[arg(long, value_name = "OS_ARCH", value_delimiter = ',', value_parser = Platform::named)]
    pub platform: Vec<Platform>,
    /// How CI runs init; with readonly, what fails only then is an error
    #[arg(long, value_enum, value_name = "MODE", hide_possible_values = true)]
    pub lockfile: Option<LockfileMode>,
    /// A provider's new address: openstack=acme/openstack, -/aws=hashicorp/aws, or any two addresses
    #[arg(long, value_name = "FROM=TO", allow_hyphen_values = true)]
    pub map: Vec<Mapping>,
    /// Run only these rules, by id or by prefix such as `lock`
    #[arg(long, value_name = "RULE", value_delimiter = ',', help_heading = None)]
    pub select: Vec<String>,
    /// Do not run these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub ignore: Vec<String>,
    /// Leave out paths, as a .gitignore line would
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Check only what the changes since this git commit, branch or tag can affect, uncommitted ones included
    #[arg(long, value_name = "REF", help_heading = None)]
    pub changed_since: Option<String>,
    /// Check only what the staged changes can affect; a file among the inputs counts as one more change
    #[arg(long, conflicts_with = "changed_since")]
    pub staged: bool,
    /// The files in each root that describe its environments, such as '*.tfbackend'
    #[arg(long, value_name = "GLOB")]
    pub environments: Vec<String>,
    /// Also drop state entries that have no instances
    #[arg(long)]
    pub prune_empty: bool,
    /// Also move required_version and version files to the target, and constraints to the versions that --upgrade names, with the repairs that they hold
    #[arg(long, help_heading = None)]
    pub move_pins: bool,
    /// Take S3 backends from DynamoDB to use_lockfile, in two steps: `both`, and later `lockfile`
    #[arg(long, value_enum, value_name = "STEP")]
    pub locking: Option<Locking>,
    /// Check each root against its providers' schemas; this runs the providers that the code names, except with `cached`
    #[arg(
        long,
        value_enum,
        value_name = "FROM",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "run", help_heading = None)]
    pub schemas: Option<SchemaMode>,

    /// Judge a provider at another version, as in aws@6; with no version, move its lock entries to the newest allowed one; alone, move those that break a constraint
    #[arg(
        long,
        value_name = "PROVIDER[@VERSION]",
        num_args = 0..=1,
        require_equals = true,
        value_delimiter = ',',
        default_missing_value = NO_PROVIDER,
        value_parser = upgraded_provider, help_heading = None)]
    pub upgrade: Vec<Upgraded>,
    /// Also read the states that the scanned backends point to, or only those of some kinds
    #[arg(
        long,
        value_name = "KIND",
        num_args = 0..=1,
        require_equals = true,
        value_delimiter = ',',
        value_parser = PossibleValuesParser::new(READ_IN_PLACE), help_heading = None)]
    pub remote: Option<Vec<String>>,
}

/// The value that `--upgrade` gets where it stands alone, so that it counts beside `--upgrade=NAME`.
const NO_PROVIDER: &str = "(none)";

/// One value of `--upgrade`.
#[derive(Clone)]
pub enum Upgraded {
    Refused,
    Named(ProviderSource),
    Version(WantedVersion),
}

fn upgraded_provider(text: &str) -> Result<Upgraded, String> {
    match text {
        NO_PROVIDER => Ok(Upgraded::Refused),
        _ if text.contains('@') => text.parse().map(Upgraded::Version),
        _ => text.parse().map(Upgraded::Named),
    }
}

impl CheckArgs {
    pub fn upgrades(&self) -> Upgrades {
        let mut upgrades = Upgrades {
            of_refused: false,
            named: Vec::new(),
            versions: Vec::new(),
        };
        for value in self.upgrade.iter().cloned() {
            match value {
                Upgraded::Refused => upgrades.of_refused = true,
                Upgraded::Named(source) => upgrades.named.push(source),
                Upgraded::Version(wanted) => upgrades.versions.push(wanted),
            }
        }
        upgrades
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Verifying with the real binary")]
pub struct VerifyArgs {
    /// Run Terraform or OpenTofu on a private copy of each root, and write only the repairs that pass; this runs the providers that the code names
    #[arg(
        long,
        value_enum,
        value_name = "DEPTH",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "validate"
    )]
    pub verify: Option<Depth>,
    /// The binary to run [default: terraform or tofu on PATH]
    #[arg(long, value_name = "PATH", requires = "verify", value_hint = ValueHint::ExecutablePath)]
    pub binary: Option<PathBuf>,
    /// Variables, from each root that has this file; it may have {environment}, {folder} and {workspace}
    #[arg(long, value_name = "FILE", help_heading = "What to check", value_hint = ValueHint::FilePath)]
    pub var_file: Vec<String>,
    /// How long the binary may take for one root [default: 10m]
    #[arg(long, value_name = "TIME", requires = "verify", value_parser = parse_duration)]
    pub verify_timeout: Option<Duration>,
    /// Show the binary's whole messages, which can quote secrets
    #[arg(long, requires = "verify")]
    pub verify_details: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Report")]
pub struct ReportArgs {
    #[arg(
        long,
        value_enum,
        default_value = "text",
        help = "The form of the report", help_heading = None)]
    pub format: Format,
    /// Also write the report to a file in another format, such as markdown=summary.md
    #[arg(long = "report", value_name = "FORMAT=FILE")]
    pub more_reports: Vec<ReportFile>,
    /// The least severity that gives exit status 1 [default: error]
    #[arg(long, value_enum, value_name = "LEVEL")]
    pub fail_on: Option<FailOn>,
    /// Show long lists whole
    #[arg(long, short, visible_alias = "verbose", short_alias = 'v', help_heading = None)]
    pub all: bool,
    /// Leave out the findings that this file records
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Do not use the baseline that the settings file names
    #[arg(long, conflicts_with = "baseline")]
    pub no_baseline: bool,
    /// Record the current findings in this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["changed_since", "staged"])]
    pub write_baseline: Option<PathBuf>,
    /// Remove the entries of the baseline that match no finding, and accept nothing new
    #[arg(long, conflicts_with_all = ["write_baseline", "no_baseline"])]
    pub prune_baseline: bool,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Providers and remote modules")]
pub struct LookupArgs {
    /// Fetch remote modules, and ask registries and the network mirrors in the CLI configuration
    #[arg(long, help_heading = None)]
    pub online: bool,
    /// The only hosts that modules may come from, such as github.com or *.example.com [default: any]
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub module_hosts: Vec<String>,
    /// A filesystem or network mirror to look in
    #[arg(long, value_name = "DIR|URL")]
    pub mirror: Vec<String>,
    /// Where verified hashes and fetched modules are kept [default: terraform-doctor in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Where state lives")]
pub struct StateArgs {
    /// The configuration that a loose state or lock file belongs to
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub config_dir: Option<PathBuf>,
    /// The workspace that a downloaded state belongs to, or the only one to read
    #[arg(long, value_name = "NAME")]
    pub workspace: Option<String>,
    /// Backend arguments, as for `init -backend-config`; {path}, {name} and {parent} stand for each root's folder
    #[arg(long, value_name = "FILE|NAME=VALUE")]
    pub backend_config: Vec<String>,
    /// Where a downloaded state belongs, for the printed commands
    #[arg(long, value_name = "s3://BUCKET/KEY", value_parser = s3::parse_url)]
    pub s3_location: Option<RemoteUrl>,
    /// The table of locks and digests, where no backend names one
    #[arg(long, value_name = "TABLE")]
    pub dynamodb_table: Option<String>,
    /// Lock with a .tflock object, as `use_lockfile = true` does
    #[arg(long)]
    pub use_lockfile: bool,
    /// The canned ACL to write with, where no backend names one; a write resets an object's own
    #[arg(long, value_name = "ACL")]
    pub acl: Option<String>,
    /// How many remote states to work on at once
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub parallelism: u16,
    /// The shell that printed commands are quoted for
    #[arg(long, value_enum, default_value = if cfg!(windows) { "powershell" } else { "sh" })]
    pub shell: Shell,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Writing (fix only)")]
pub struct WriteArgs {
    /// With fix, do not ask
    #[arg(long, short, visible_alias = "auto-approve", help_heading = None)]
    pub yes: bool,
    /// Write the one repaired input here, or to stdout for `-`, and leave the original
    #[arg(long, value_name = "FILE|-")]
    pub out: Option<PathBuf>,
    /// Where the originals go [default: .terraform-doctor-backups at the top of the work tree, and for
    /// remote states terraform-doctor/backups in the user's data folder]
    #[arg(long, value_name = "DIR")]
    pub backup_dir: Option<PathBuf>,
    /// Keep no backup of lock and configuration files; states always get one
    #[arg(long)]
    pub no_backup: bool,
    /// With false, write remote states without locking them
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, hide_possible_values = true)]
    pub lock: Option<bool>,
    /// How long to wait for a lock, such as 30s or 5m [default: 0s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub lock_timeout: Option<Duration>,
}

/// Takes a time with a unit, as Terraform does, or a bare number of seconds.
fn parse_duration(text: &str) -> Result<Duration, String> {
    if let Ok(seconds) = text.parse() {
        return Ok(Duration::from_secs(seconds));
    }

    text.parse::<jiff::SignedDuration>()
        .and_then(Duration::try_from)
        .map_err(|_| "write a time such as 30s or 5m".to_owned())
}
