//! `digest`: the MD5 that the S3 backend expects in DynamoDB. It writes nothing.
//!
//! The command that stores a digest is only printed for a file that Terraform could load.

use std::slice;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::arguments::{
    CheckArgs, DigestArgs, LookupArgs, PlainFormat, StateArgs, VerifyArgs, WriteArgs,
};
use super::console::{self, Stream};
use super::exit::Exit;
use super::settings::{Settings, SettingsArgs};
use super::upload_target::{given_location, workspace_of_download};
use crate::backends::RemoteUrl;
use crate::backends::s3::{self, S3Backend, S3Location};
use crate::load::{Input, Session};
use crate::output::to_json;
use crate::state::{self, Content, StateDocument};
use crate::value::hash::StateDigest;
use crate::value::path::FilePath;
use crate::value::source::Encoding;
use crate::value::words::printable;

/// Its fields, but for the last two, are those of the JSON output.
#[derive(Default, Serialize)]
struct DigestReport {
    schema_version: u32,
    path: String,
    digest: Option<String>,
    /// What DynamoDB holds, for an `s3://` input.
    stored: Option<String>,
    lock_id: Option<String>,
    table: Option<String>,
    commands: Vec<String>,
    #[serde(skip)]
    notes: Vec<String>,
    /// Whether the file must not be uploaded, or the stored digest is wrong.
    #[serde(skip)]
    has_problem: bool,
}

pub fn digest(arguments: &DigestArgs) -> Result<Exit> {
    let settings = Settings::new(&SettingsArgs {
        inputs: slice::from_ref(&arguments.input),
        check: &CheckArgs::default(),
        verify: &VerifyArgs::default(),
        report: None,
        lookup: &LookupArgs::default(),
        state: &arguments.state,
        write: &WriteArgs::default(),
    })?;
    let backends = &settings.options.backends;
    let command = DigestCommand {
        arguments: &arguments.state,
        session: settings.session(),
        s3: S3Backend::new(&backends.s3, &backends.writing),
    };

    let path = arguments.input.to_string_lossy().into_owned();
    let report = command.examine_input().with_context(|| path.clone())?;
    let report = DigestReport {
        schema_version: 1,
        path,
        ..report
    };

    Stream::Stdout.print(&match arguments.format {
        PlainFormat::Json => to_json(&report),
        PlainFormat::Text => report.to_text(),
    })?;
    for note in &report.notes {
        console::note(note);
    }
    Ok(if report.has_problem {
        Exit::Findings
    } else {
        Exit::Clean
    })
}

struct DigestCommand<'a> {
    arguments: &'a StateArgs,
    session: Session<'a>,
    s3: S3Backend,
}

impl DigestCommand<'_> {
    fn examine_input(&self) -> Result<DigestReport> {
        let options = self.session.options;
        match options.inputs.first() {
            None => bail!("{}", options.failures[0].message),
            Some(Input::Folder(_)) => bail!("it is a folder; give the state file"),
            Some(Input::File(path)) => self.examine_file(path),
            Some(Input::Stdin(_)) => self.examine_file(&FilePath::stdin()),
            Some(Input::Remote(url)) => self.examine_object(url),
        }
    }

    fn examine_file(&self, path: &FilePath) -> Result<DigestReport> {
        let bytes = self.session.options.origin(path).bytes()?;
        let (digest, document) = rayon::join(|| StateDigest::of(&bytes), || state::parse(&bytes));
        let mut report = DigestReport {
            digest: Some(digest.to_string()),
            ..DigestReport::default()
        };

        if let Some(why) = why_unloadable(&document) {
            report.notes.push(format!(
                "do not upload this file: Terraform cannot load it, because {why}"
            ));
            report.has_problem = true;
            return Ok(report);
        }

        report.notes.push(
            "this digest holds for a raw upload of exactly these bytes; `state push` stores other bytes and sets its own".into(),
        );
        self.add_command_for_download(&mut report, digest)?;
        Ok(report)
    }

    /// Adds the command that stores the digest where the file belongs, or a note on why there is none.
    fn add_command_for_download(
        &self,
        report: &mut DigestReport,
        digest: StateDigest,
    ) -> Result<()> {
        let configured = self.session.config_dir_backend();
        if let Some(url) = given_location(self.arguments)? {
            self.add_command(report, self.s3.location_at(url, configured)?, digest);
            return Ok(());
        }

        let Some(configured) = configured.filter(|backend| backend.config.kind == s3::NAME) else {
            report.notes.push("--config-dir, or --s3-location with --dynamodb-table, adds the command that stores it".into());
            return Ok(());
        };
        match self.s3.location_of(configured) {
            Ok(default) => self.add_command(
                report,
                default.of_workspace(&workspace_of_download(self.arguments)),
                digest,
            ),
            Err(why) => report
                .notes
                .push(format!("no command is printed, because {why}")),
        }
        Ok(())
    }

    fn add_command(&self, report: &mut DigestReport, location: S3Location, digest: StateDigest) {
        if location.from_backend && location.table.is_none() {
            report
                .notes
                .push("this backend has no DynamoDB table, so it checks no digest".into());
            return;
        }

        let table = location.table.as_deref().unwrap_or("TABLE");
        report.commands.push(s3::put_digest_command(
            &location,
            table,
            digest,
            self.arguments.shell,
        ));
        report.lock_id = Some(location.digest_id());
        report.table = location.table;
    }

    fn examine_object(&self, url: &RemoteUrl) -> Result<DigestReport> {
        if url.scheme != s3::SCHEME {
            bail!("only the S3 backend keeps a digest");
        }
        if url.is_prefix() {
            bail!("it is a prefix; give the key of one state");
        }
        let location = self
            .s3
            .location_at(url, self.session.config_dir_backend())?;
        let snapshot = self.s3.store(location.clone()).read()?;

        let remote = snapshot
            .remote
            .as_ref()
            .context("it is not a remote state")?;
        let digests = remote.digest.context("its backend keeps no digest")?;
        if !remote.exists && digests.stored.is_none() {
            bail!("there is no such object");
        }

        let mut report = DigestReport {
            digest: digests.computed.map(|digest| digest.to_string()),
            stored: digests.stored.map(|digest| digest.to_string()),
            lock_id: Some(location.digest_id()),
            table: location.table,
            has_problem: digests.is_mismatch(),
            ..DigestReport::default()
        };
        report
            .notes
            .extend(remote.describe(snapshot.document.state()));
        report.notes.push(report.comparison().into());
        if digests.is_mismatch() {
            report.commands.push(
                self.session
                    .policy
                    .fix_command(&["--select", "s3-digest-mismatch"]),
            );
        }
        Ok(report)
    }
}

fn why_unloadable(document: &StateDocument) -> Option<String> {
    match &document.content {
        Content::State(_) | Content::Encrypted => {
            let encoding = document.encoding;
            (encoding != Encoding::Utf8)
                .then(|| format!("it is saved as {encoding}, which `fix` converts"))
        }
        other => other.why_no_state(),
    }
}

impl DigestReport {
    /// How the stored digest of a remote state compares with the object's.
    fn comparison(&self) -> &'static str {
        if self.table.is_none() {
            "give --dynamodb-table to see the stored digest"
        } else if self.stored.is_none() {
            "no digest is stored, so Terraform checks none"
        } else if self.stored == self.digest {
            "the stored digest matches"
        } else {
            "the stored digest differs; if no newer state was lost, the command above mends it under the lock"
        }
    }

    /// The digest stands alone on the first line, for scripts.
    fn to_text(&self) -> String {
        let mut lines = vec![self.digest.clone().unwrap_or("none".into())];
        for (name, value) in [
            ("stored", &self.stored),
            ("LockID", &self.lock_id),
            ("table", &self.table),
        ] {
            if let Some(value) = value {
                lines.push(format!("{name}: {value}"));
            }
        }
        lines.extend(self.commands.iter().cloned());

        lines
            .iter()
            .map(|line| format!("{}\n", printable(line)))
            .collect()
    }
}
