//! `inventory`, which writes nothing. Its findings never decide the exit status.

use std::mem;

use anyhow::{Result, ensure};

use super::arguments::{InventoryArgs, VerifyArgs, WriteArgs};
use super::console::{self, Stream};
use super::exit::Exit;
use super::settings::{Settings, SettingsArgs};
use crate::load::Overlay;
use crate::model::policy::Need;
use crate::output::inventory::{self, Inventory, InventoryFormat};
use crate::repair::Diagnosis;

pub fn inventory(arguments: &InventoryArgs) -> Result<Exit> {
    let mut settings = Settings::new(&SettingsArgs {
        inputs: &arguments.inputs,
        check: &arguments.check,
        verify: &VerifyArgs::default(),
        report: None,
        lookup: &arguments.lookup,
        state: &arguments.state,
        write: &WriteArgs::default(),
    })?;
    let policy = &mut settings.policy;
    let is_judged = policy.target.is_some()
        || !policy.upgrades.versions.is_empty()
        || arguments.format == InventoryFormat::Html;
    if !is_judged {
        policy.needs.clear();
    }
    policy.needs.insert(Need::Pipelines);

    let session = settings.session();
    let now = if is_judged {
        Diagnosis::of(&session)
    } else {
        Diagnosis {
            model: session.load(&Overlay::default()),
            findings: Vec::new(),
        }
    };
    let inventory = Inventory::new(
        &now.model,
        &settings.policy,
        is_judged.then_some(&now.findings),
    );
    ensure!(
        !inventory.roots.is_empty()
            || !inventory.failures.is_empty()
            || settings.narrowed_to.is_some(),
        "no Terraform configuration was found; check the path and any excludes"
    );

    Stream::Stdout.choose_colour();
    if !inventory.roots.is_empty() || arguments.format != InventoryFormat::Text {
        Stream::Stdout.print(&inventory::render(
            &inventory,
            arguments.format,
            arguments.all,
        ))?;
    }
    settings
        .notices
        .iter()
        .chain(inventory.notices)
        .for_each(|notice| console::note(notice));
    inventory.failures.iter().for_each(console::failure);

    let exit = if inventory.failures.is_empty() {
        Exit::Clean
    } else {
        Exit::Failed
    };
    // Freeing a large model takes time, and the process is about to end.
    mem::forget(inventory);
    exit.now()
}
