//! Finds the version of each provider that a root uses or is to move to, and gets its schema.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use semver::Version;

use super::loader::Loader;
use crate::io::progress;
use crate::model::Model;
use crate::model::pinned::PinnedVersion;
use crate::model::policy::SchemaMode;
use crate::model::root::Root;
use crate::model::schema::{Checked, Lack, Upgrading, VersionsInRoot};
use crate::providers::{Asker, RootFolders, SchemaResult};
use crate::value::addr::Provider;
use crate::value::constraint::{Constraint, Dialect};
use crate::value::wanted::WantedVersion;

/// The error is a clause that follows "because".
type Chosen = Result<Version, String>;

/// The versions of one provider that matter for a root.
struct Choice<'a> {
    provider: Provider,
    present: Chosen,
    request: Option<&'a WantedVersion>,
    /// None if the root has nowhere to move.
    wanted: Option<Chosen>,
}

type Schemas<'a> = HashMap<(&'a Provider, &'a Version), SchemaResult>;

impl Loader<'_> {
    pub fn add_schemas(&self, model: &mut Model) {
        if self.policy.schemas.is_none() && self.policy.upgrades.versions.is_empty() {
            return;
        }

        let chosen: Vec<(RootFolders, Vec<Choice>)> = self.looking_up(|| {
            model
                .roots
                .par_iter()
                .map(|root| self.choose_for(model, root))
                .collect()
        });
        let schemas = self.schemas_for(&model.roots, &chosen);

        let checked = |provider: &Provider, chosen: &Chosen| Checked {
            version: chosen.as_ref().ok().cloned(),
            schema: match chosen {
                _ if self.policy.schemas.is_none() => Err(Lack::NotAskedFor),
                Ok(version) => schemas[&(provider, version)].clone().map_err(Lack::Because),
                Err(reason) => Err(Lack::Because(reason.clone())),
            },
        };
        let versions = chosen.iter().map(|(_, choices)| {
            let versions = choices.iter().map(
                |Choice {
                     provider,
                     present,
                     request,
                     wanted,
                 }| {
                    let upgrade = request.map(|request| Upgrading {
                        request: request.clone(),
                        to: wanted.as_ref().map(|wanted| checked(provider, wanted)),
                    });
                    (
                        provider.clone(),
                        VersionsInRoot {
                            present: checked(provider, present),
                            upgrade,
                        },
                    )
                },
            );
            versions.collect::<BTreeMap<_, _>>()
        });

        let versions: Vec<_> = versions.collect();
        for (root, versions) in model.roots.iter_mut().zip(versions) {
            root.versions = versions;
        }
        self.add_stored_misfits(model);
    }

    /// A provider that no root has is most likely misspelt.
    pub fn note_unknown_upgrades(&self, model: &mut Model) {
        for request in &self.policy.upgrades.versions {
            let mut providers = model.roots.iter().flat_map(|root| root.versions.keys());
            if !model.has_left_out_inputs && !providers.any(|provider| request.names(provider)) {
                model.notices.push(format!(
                    "--upgrade names {request}, and no root uses that provider; check its name"
                ));
            }
        }
    }

    fn choose_for(&self, model: &Model, root: &Root) -> (RootFolders, Vec<Choice<'_>>) {
        let folders = self.plugin_folders(Some(root), root.release.tool);
        let mut providers = root.providers_in(model.planned_states(root));
        providers.extend(root.needs.keys().cloned());
        providers.retain(|provider| {
            model.is_asked_about(root)
                && (self.policy.schemas.is_some()
                    || self.policy.upgrades.version_of(provider).is_some())
        });

        let choices = providers.into_iter().map(|provider| {
            let present = self.present_version(root, &provider, &folders);
            let request = self.policy.upgrades.version_of(&provider);
            let lowest_today = present
                .clone()
                .ok()
                .or_else(|| root.constraint(&provider).lowest());
            let pending = request.filter(|request| {
                lowest_today
                    .as_ref()
                    .is_none_or(|today| *today < request.lowest)
            });

            let wanted =
                pending.map(|request| self.wanted_version(root, &provider, request, &folders));
            Choice {
                provider,
                present,
                request,
                wanted,
            }
        });
        let choices = choices.collect();
        (folders, choices)
    }

    fn present_version(&self, root: &Root, provider: &Provider, folders: &RootFolders) -> Chosen {
        match PinnedVersion::in_root(root, provider) {
            PinnedVersion::Locked(version) => Ok(version),
            PinnedVersion::Allowed(allowed) => match allowed.lowest() {
                None => Err("its constraints allow no version".to_owned()),
                Some(only) if allowed.is_exact() => Ok(only),
                Some(_) => self.shared.providers.newest_version(provider, &allowed, folders).ok_or_else(|| {
                    format!("it is not locked, and no version that `init` would choose was found; add {}", self.flags_to_look())
                }),
            },
        }
    }

    /// The newest in the range that the root's constraints allow, apart from those that allow none there.
    fn wanted_version(
        &self,
        root: &Root,
        provider: &Provider,
        request: &WantedVersion,
        folders: &RootFolders,
    ) -> Chosen {
        let terms = root.terms(provider).into_iter().map(|term| term.constraint);
        let staying = terms.filter(|constraint| !request.is_refused_by(constraint));
        let allowed = Constraint::all(Dialect::Provider, staying.chain([&request.range]));
        if request.range.is_exact() {
            return Ok(request.lowest.clone());
        }

        let providers = &self.shared.providers;
        let at_hand = || {
            providers
                .versions_at_hand(provider, folders)
                .into_iter()
                .rfind(|version| allowed.allows(version))
        };
        let offered = providers.newest_version(provider, &allowed, folders);

        // A list of versions may name a newer one than any whose schema can be had.
        let may_fetch = self.policy.schemas != Some(SchemaMode::Cached)
            && providers.has_current_versions(provider, folders);
        let version = if may_fetch {
            offered.or_else(at_hand)
        } else {
            at_hand().or(offered)
        };
        version.ok_or_else(|| {
            format!(
                "no version of {} that the constraints allow was found; add {}",
                request.label(),
                self.flags_to_look()
            )
        })
    }

    fn flags_to_look(&self) -> &'static str {
        if self.policy.online {
            "a mirror that has one"
        } else {
            "--online or --mirror"
        }
    }

    fn schemas_for<'a>(
        &self,
        roots: &[Root],
        chosen: &'a [(RootFolders, Vec<Choice>)],
    ) -> Schemas<'a> {
        let Some(mode) = self.policy.schemas else {
            return Schemas::new();
        };

        let mut askers: HashMap<(&Provider, &Version), Vec<Asker>> = HashMap::new();
        for (root, (folders, choices)) in roots.iter().zip(chosen) {
            for Choice {
                provider,
                present,
                wanted,
                ..
            } in choices
            {
                for version in wanted.iter().chain([present]).flatten() {
                    let entry = root
                        .lock_entry(provider)
                        .filter(|entry| entry.version == *version && entry.provider == *provider);
                    let recorded = entry.map(|entry| &entry.hashes);
                    askers
                        .entry((provider, version))
                        .or_default()
                        .push(Asker { folders, recorded });
                }
            }
        }

        let providers = &self.shared.providers;
        let bar = progress::steps("provider schemas read", askers.len());
        let get = |((provider, version), askers): ((&'a Provider, &'a Version), Vec<Asker>)| {
            let schema = match mode {
                SchemaMode::Cached => providers.cached_schema(provider, version),
                SchemaMode::Run => providers.schema(provider, version, &askers),
            };
            bar.inc(1);
            ((provider, version), schema)
        };
        self.shared.schema_pool.run(|| {
            Vec::from_iter(askers)
                .into_par_iter()
                .with_max_len(1)
                .map(get)
                .collect()
        })
    }
}
