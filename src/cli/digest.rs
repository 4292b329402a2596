//! `digest`: the MD5 that the S3 backend expects in DynamoDB.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;

use super::Exit;
use super::console::{self, Stream};
use crate::backends::s3::aws_cli;
use crate::backends::s3::location::Location;
use crate::cli::arguments::{Digest, DigestFormat, Place};
use crate::cli::settings::{Arguments, Settings};
use crate::load::{Input, Session};
use crate::output::to_json;
use crate::state::{self, Content, StateDocument};
use crate::value::hash::StateDigest;
use crate::value::path::FilePath;
use crate::value::source::Encoding;
use crate::value::words::printable;

#[derive(Default, Serialize)]
struct Answer {
    schema_version: u32,
    path: String,
    digest: Option<String>,
    /// What DynamoDB holds, for an `s3://` input.
    stored: Option<String>,
    lock_id: Option<String>,
    table: Option<String>,
    commands: Vec<String>,
}

/// Where a downloaded state belongs, or why an S3 backend does not say.
pub fn home(place: &Place, session: &Session) -> Result<Option<Result<Location, String>>> {
    let Some(url) = &place.s3_location else {
        return Ok(session.configured_location());
    };
    ensure!(
        !url.is_prefix(),
        "--s3-location needs the key of the state, as in s3://bucket/key"
    );
    Ok(Some(Ok(session.location_of(url)?)))
}

pub fn digest(arguments: &Digest) -> Result<Exit> {
    let (inputs, place) = (std::slice::from_ref(&arguments.input), &arguments.place);
    let (judging, looking_up, writing) = (
        &Default::default(),
        &Default::default(),
        &Default::default(),
    );
    let settings = Settings::new(&Arguments {
        inputs,
        judging,
        looking_up,
        place,
        writing,
    })?;
    let session = Session::new(&settings.options, &settings.policy);
    let path = arguments.input.to_string_lossy().into_owned();
    let answer = Answer {
        schema_version: 1,
        path: path.clone(),
        ..Answer::default()
    };
    let (answer, notes, exit) = match settings.options.inputs.first() {
        None => Err(anyhow!(settings.options.failures[0].message.clone())),
        Some(Input::Folder(_)) => Err(anyhow!("it is a folder; give the state file")),
        Some(Input::S3(url)) if url.is_prefix() => {
            Err(anyhow!("it is a prefix; give the key of one state"))
        }
        Some(Input::S3(url)) => session
            .location_of(url)
            .and_then(|location| remote(&session, &location, answer)),
        Some(Input::File(file)) => local(&session, place, file, answer),
        Some(Input::Stdin(_)) => local(&session, place, &FilePath::stdin(), answer),
    }
    .context(path)?;
    let text = match arguments.format {
        DigestFormat::Json => to_json(&answer),
        DigestFormat::Text => {
            let fields = [
                ("stored", &answer.stored),
                ("LockID", &answer.lock_id),
                ("table", &answer.table),
            ];
            let fields = fields
                .into_iter()
                .filter_map(|(name, value)| Some(format!("{name}: {}", value.as_ref()?)));
            let lines = [answer.digest.clone().unwrap_or("none".into())]
                .into_iter()
                .chain(fields)
                .chain(answer.commands.clone());
            lines
                .map(|line| format!("{}\n", printable(&line)))
                .collect()
        }
    };
    Stream::Stdout.print(&text)?;
    notes.iter().for_each(|note| console::remark(note));
    Ok(exit)
}

/// Why these bytes should not be uploaded.
fn fault(document: &StateDocument) -> Option<String> {
    match &document.content {
        Content::Damaged(damage) => Some(damage.cause.clone()),
        Content::Other(kind) => Some(format!("it is {kind}")),
        Content::Empty => Some("it is empty".into()),
        _ if document.encoding != Encoding::Utf8 => Some(format!(
            "it is saved as {}, which `fix` converts",
            document.encoding
        )),
        Content::State(_) | Content::Encrypted => None,
    }
}

fn local(
    session: &Session,
    place: &Place,
    file: &FilePath,
    mut answer: Answer,
) -> Result<(Answer, Vec<String>, Exit)> {
    let bytes = session.origin(file).bytes()?;
    let (digest, document) = rayon::join(|| StateDigest::of(&bytes), || state::parse(&bytes));
    answer.digest = Some(digest.to_string());
    if let Some(fault) = fault(&document) {
        return Ok((
            answer,
            vec![format!(
                "do not upload this file: Terraform cannot load it, because {fault}"
            )],
            Exit::Findings,
        ));
    }
    let mut notes = vec![
        "this digest holds for a raw upload of exactly these bytes; `state push` stores other bytes and sets its own"
            .to_owned(),
    ];
    match home(place, session)? {
        Some(Ok(location)) if location.from_backend && location.table.is_none() => {
            notes.push("this backend has no DynamoDB table, so it checks no digest".into())
        }
        Some(Ok(location)) => {
            answer.commands.push(aws_cli::put_digest(
                &location,
                location.table.as_deref().unwrap_or("TABLE"),
                digest,
                place.shell,
            ));
            (answer.lock_id, answer.table) = (Some(location.digest_id()), location.table);
        }
        Some(Err(why)) => notes.push(format!("no command is printed, because {why}")),
        None => notes.push(
            "--config-dir, or --s3-location with --dynamodb-table, adds the command that stores it"
                .into(),
        ),
    }
    Ok((answer, notes, Exit::Clean))
}

fn remote(
    session: &Session,
    location: &Location,
    mut answer: Answer,
) -> Result<(Answer, Vec<String>, Exit)> {
    let snapshot = session
        .store(&location.path(), Some(location), None)?
        .read()?;
    let Some((place, remote)) = snapshot
        .remote
        .as_ref()
        .and_then(|place| Some((place, place.digest?)))
        .filter(|(place, remote)| place.exists || remote.stored.is_some())
    else {
        bail!("there is no such object")
    };
    (answer.digest, answer.stored) = (
        remote.computed.map(|digest| digest.to_string()),
        remote.stored.map(|digest| digest.to_string()),
    );
    (answer.lock_id, answer.table) = (Some(location.digest_id()), location.table.clone());
    let mut notes: Vec<String> = place
        .describe(snapshot.document.state())
        .into_iter()
        .collect();
    notes.push(match (&location.table, remote.stored) {
        (None, _) => "give --dynamodb-table to see the stored digest".into(),
        (_, None) => "no digest is stored, so Terraform checks none".into(),
        _ if !remote.is_mismatch() => "the stored digest matches".into(),
        _ => "the stored digest differs; if no newer state was lost, the command above mends it under the lock".into(),
    });
    answer.commands.extend(remote.is_mismatch().then(|| {
        session
            .policy
            .fix_command(&["--select", "s3-digest-mismatch"])
    }));
    Ok((
        answer,
        notes,
        if remote.is_mismatch() {
            Exit::Findings
        } else {
            Exit::Clean
        },
    ))
}
