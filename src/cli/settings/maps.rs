//! Refuses a `--map` whose new address is known not to install, before anything is judged with it.

use anyhow::{Result, bail};

use crate::known;
use crate::load::{LoadOptions, Session};
use crate::model::policy::Policy;
use crate::value::addr::Provider;
use crate::value::release::Tool;
use crate::value::words::join;

pub fn refuse_maps_that_cannot_install(options: &LoadOptions, policy: &Policy) -> Result<()> {
    for map in &policy.maps {
        let to = map.to.resolve(Tool::Terraform);

        if let Some(known) = known::providers::wrongly_under_hashicorp(&to)
            && !Session::new(options, policy).is_offered(&to)
        {
            bail!(
                "the map {map} leads to {}, which does not install and is in no mirror; that \
                 provider is published as {}",
                to.short(),
                join(known.addresses.iter().map(Provider::short), " or ")
            );
        }
    }
    Ok(())
}
