//! Weighs the evidence, from the strongest to the weakest, and pairs each orphan that has just one match.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::case::{Case, Orphan, ProviderFit};
use super::likeness::{self, Likeness, Setting};
use super::vacancies::{self, Vacancies};
use crate::config::index::BlockAddress;
use crate::model::evaluation::{Based, Basis};
use crate::model::outlook::{Cause, Evidence};
use crate::model::refactoring::imports::{self, Imported};
use crate::model::refactoring::ledger::counterpart;
use crate::state::values::{ObjectIndex, StoredAttributes};
use crate::value::addr::{InstanceAddr, ModuleInstance, ResourceAddr};
use crate::value::limits::COMPARISONS;
use crate::value::source::Span;

const CANDIDATES_LISTED: usize = 3;

/// The orphans of one type, by what they have stored for one argument.
type OrphansByText = HashMap<String, Vec<usize>>;

/// Each table goes by the index of an orphan.
#[derive(Default)]
pub struct Matches {
    pub pairs: BTreeMap<usize, Pair>,
    pub candidates: HashMap<usize, Vec<InstanceAddr>>,
    /// The header of the `import` block that names it.
    pub imports: HashMap<usize, Based<Span>>,
}

#[derive(Clone)]
pub struct Pair {
    pub orphan: usize,
    pub to: InstanceAddr,
    pub evidence: Evidence,
    pub basis: Basis,
    pub provider: ProviderFit,
    /// The `import` block that the move makes needless.
    pub import: Option<Span>,
}

pub fn find(case: &Case, orphans: &[Orphan]) -> Matches {
    let vacancies = vacancies::find(case, orphans).unwrap_or_default();
    let imported = imports::all(case.evaluator);
    let needs_values = !(vacancies.resources.is_empty() && imported.is_empty());
    let objects: Vec<ObjectIndex> = orphans.iter().map(|orphan| orphan.object).collect();

    let mut matcher = Matcher {
        case,
        orphans,
        stored: if needs_values {
            case.witness.stored_attributes(&objects)
        } else {
            HashMap::new()
        },
        comparisons_left: Cell::new(COMPARISONS),
        taken: HashSet::new(),
        matches: Matches::default(),
    };
    matcher.pair_imports(&imported);
    let by_values = matcher.by_values(&vacancies);
    matcher.take_unique(matcher.by_history(by_values.as_deref().unwrap_or_default()));

    if let Some(by_values) = by_values {
        matcher.take_unique(
            matcher
                .by_module(&vacancies, &by_values)
                .unwrap_or_default(),
        );
        matcher.take_unique(by_values);
        matcher.take_unique(matcher.by_moved_block());
    }
    matcher.add_candidates(&vacancies);
    matcher.matches
}

struct Matcher<'m, 'a> {
    case: &'m Case<'m, 'a>,
    orphans: &'m [Orphan<'m>],
    stored: HashMap<ObjectIndex, StoredAttributes>,
    comparisons_left: Cell<usize>,
    /// The addresses of the pairs so far.
    taken: HashSet<InstanceAddr>,
    matches: Matches,
}

impl Matcher<'_, '_> {
    /// Makes pairs of the matches that share neither end with another. The rest become candidates.
    fn take_unique(&mut self, mut found: Vec<Pair>) {
        found.retain(|pair| {
            !self.matches.pairs.contains_key(&pair.orphan) && !self.taken.contains(&pair.to)
        });

        let mut of_orphan: HashMap<usize, usize> = HashMap::new();
        let mut of_address: HashMap<&InstanceAddr, usize> = HashMap::new();
        for pair in &found {
            *of_orphan.entry(pair.orphan).or_default() += 1;
            *of_address.entry(&pair.to).or_default() += 1;
        }

        for pair in &found {
            if of_orphan[&pair.orphan] == 1 && of_address[&pair.to] == 1 {
                self.taken.insert(pair.to.clone());
                self.matches.pairs.insert(pair.orphan, pair.clone());
            } else {
                let listed = self.matches.candidates.entry(pair.orphan).or_default();
                if listed.len() < CANDIDATES_LISTED && !listed.contains(&pair.to) {
                    listed.push(pair.to.clone());
                }
            }
        }
    }

    /// None unless the address is vacant, and its provider configuration may be the orphan's.
    fn pair(
        &self,
        orphan: usize,
        to: InstanceAddr,
        evidence: Evidence,
        moves_with_call: bool,
    ) -> Option<Pair> {
        let basis = self.case.vacancy_at(&to)?;
        let provider = self
            .case
            .provider_fit(&self.orphans[orphan], &to, moves_with_call);

        (provider != ProviderFit::Other).then_some(Pair {
            orphan,
            to,
            evidence,
            basis,
            provider,
            import: None,
        })
    }

    fn stored_of(&self, orphan: usize) -> Option<&StoredAttributes> {
        self.stored.get(&self.orphans[orphan].object)
    }

    /// None once the limit is reached.
    fn compare(&self, settings: &[Setting], orphan: usize) -> Option<Likeness> {
        self.comparisons_left
            .set(self.comparisons_left.get().checked_sub(1)?);
        Some(likeness::likeness(settings, self.stored_of(orphan)))
    }

    fn pair_imports(&mut self, imported: &[Based<Imported>]) {
        let mut by_id: HashMap<(&str, &str), Vec<&Based<Imported>>> = HashMap::new();
        for import in imported {
            if let Some(id) = &import.value.id {
                by_id
                    .entry((&import.value.to.resource.kind, id))
                    .or_default()
                    .push(import);
            }
        }

        let mut found = Vec::new();
        for (index, orphan) in self.orphans.iter().enumerate() {
            let Some(id) = self
                .stored_of(index)
                .and_then(|stored| stored.get("id")?.text().ok())
            else {
                continue;
            };
            for Based {
                value: import,
                basis,
            } in by_id
                .get(&(&*orphan.address.resource.kind, id.as_str()))
                .into_iter()
                .flatten()
            {
                let Some(mut pair) = self.pair(index, import.to.clone(), Evidence::Import, false)
                else {
                    continue;
                };
                let header = Based {
                    value: import.header.clone(),
                    basis: basis.clone(),
                };
                self.matches.imports.insert(index, header);

                pair.import.clone_from(&import.whole);
                let has_name = import.to.key.as_name().is_some()
                    || import
                        .to
                        .module
                        .0
                        .iter()
                        .any(|call| call.key.as_name().is_some());
                if !(basis.is_private && has_name) {
                    found.push(pair);
                }
            }
        }
        self.take_unique(found);
    }

    /// The same body can mean another object, so a block is dropped whole if the values of one speak against it.
    fn by_history(&self, by_values: &[Pair]) -> Vec<Pair> {
        let root = self.case.evaluator.root;

        let of_one = |(index, orphan): (usize, &Orphan)| {
            let mut to = orphan.address.clone();
            let module = root.module_at(&to.module.truncated(orphan.depth).path())?;
            let gone = match orphan.cause {
                Cause::BlockGone => BlockAddress::Resource(to.resource.clone()),
                Cause::CallGone => BlockAddress::Module(to.module.0[orphan.depth].name.to_string()),
                _ => return None,
            };

            match self.case.witness.successor(module, &gone)? {
                BlockAddress::Resource(resource) => to.resource = resource,
                BlockAddress::Module(name) => to.module.0[orphan.depth].name = name.into(),
                _ => return None,
            }
            self.pair(
                index,
                to,
                Evidence::History,
                orphan.cause == Cause::CallGone,
            )
        };
        let mut found: Vec<Pair> = self.orphans.iter().enumerate().filter_map(of_one).collect();

        let matched: HashSet<usize> = by_values.iter().map(|pair| pair.orphan).collect();
        let confirmed: HashSet<_> = by_values
            .iter()
            .map(|pair| (pair.orphan, &pair.to))
            .collect();
        let is_contradicted = |pair: &&Pair| {
            let settings = likeness::settings_of(self.case.evaluator, &pair.to);
            (matched.contains(&pair.orphan) && !confirmed.contains(&(pair.orphan, &pair.to)))
                || settings.is_some_and(|settings| {
                    likeness::likeness(&settings.value, self.stored_of(pair.orphan)).conflicts
                })
        };
        let block_of = |pair: &Pair| {
            let Orphan { address, depth, .. } = &self.orphans[pair.orphan];
            let call = address.module.0.get(*depth).map(|call| &call.name);
            (
                &address.module.0[..*depth],
                call,
                call.is_none().then_some(&address.resource),
            )
        };

        let dropped: HashSet<_> = found.iter().filter(is_contradicted).map(block_of).collect();
        found.retain(|pair| !dropped.contains(&block_of(pair)));
        found
    }

    /// Every match in which nothing conflicts and something identifies. None past the limit.
    fn by_values(&self, vacancies: &Vacancies) -> Option<Vec<Pair>> {
        let mut of_kind: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, orphan) in self.orphans.iter().enumerate() {
            of_kind
                .entry(&orphan.address.resource.kind)
                .or_default()
                .push(index);
        }
        let mut by_text: HashMap<(&str, Vec<&str>), OrphansByText> = HashMap::new();
        let mut found = Vec::new();

        for to in &vacancies.resources {
            let settings = likeness::settings_of(self.case.evaluator, to)?;
            let telling = settings
                .value
                .iter()
                .filter(|setting| setting.identifies || setting.follows_key);
            if telling.clone().all(|setting| setting.value.is_unknown()) {
                continue;
            }

            // Any argument must be equal, so one that is plain text picks the few orphans worth comparing.
            let kind = &*to.resource.kind;
            let plain = telling.filter_map(|setting| Some((setting, setting.value.text().ok()?)));
            let mut rivals = of_kind[kind].as_slice();
            if let Some((setting, text)) = plain
                .filter(|(_, text)| !likeness::may_be_normalised(text))
                .max_by_key(|(setting, _)| setting.follows_key)
            {
                let index = by_text.entry((kind, setting.path.clone()));
                rivals = index
                    .or_insert_with(|| self.index_by_text(rivals, &setting.path))
                    .get(&text)
                    .map_or(&[], Vec::as_slice);
            }

            for &orphan in rivals {
                let likeness = self.compare(&settings.value, orphan)?;
                let from = &self.orphans[orphan].address;
                let is_same_block = from.resource == to.resource && from.module == to.module;

                if !likeness.conflicts
                    && (likeness.is_identified || (is_same_block && likeness.fits_key))
                    && let Some(mut pair) = self.pair(orphan, to.clone(), Evidence::Values, false)
                {
                    pair.basis.add(&settings.basis);
                    found.push(pair);
                }
            }
        }
        Some(found)
    }

    fn index_by_text(&self, orphans: &[usize], path: &[&str]) -> OrphansByText {
        let mut index = OrphansByText::new();
        for &orphan in orphans {
            if let Some(text) = self
                .stored_of(orphan)
                .and_then(|stored| likeness::stored_at(stored, path)?.text().ok())
            {
                index.entry(text).or_default().push(orphan);
            }
        }
        index
    }

    /// The matches of each lost instance of a module with each new one under which all its objects fit. None
    /// past the limit.
    fn by_module(&self, vacancies: &Vacancies, by_values: &[Pair]) -> Option<Vec<Pair>> {
        let mut lost: BTreeMap<ModuleInstance, Vec<usize>> = BTreeMap::new();
        for (index, orphan) in self.orphans.iter().enumerate() {
            if orphan.depth < orphan.address.module.0.len() {
                lost.entry(orphan.address.module.truncated(orphan.depth + 1))
                    .or_default()
                    .push(index);
            }
        }
        let mut matched: HashMap<usize, Vec<&ModuleInstance>> = HashMap::new();
        for pair in by_values {
            matched
                .entry(pair.orphan)
                .or_default()
                .push(&pair.to.module);
        }

        let mut found = Vec::new();
        for (old, members) in &lost {
            for new in &vacancies.modules {
                self.comparisons_left
                    .set(self.comparisons_left.get().checked_sub(1)?);
                let mut known = members.iter().filter_map(|orphan| matched.get(orphan));
                if known.all(|modules| modules.iter().any(|module| module.0.starts_with(&new.0))) {
                    let is_filled = || {
                        vacancies
                            .resources
                            .iter()
                            .filter(|address| address.module.0.starts_with(&new.0))
                            .count()
                            == members.len()
                    };
                    found.extend(
                        self.fit_under(old, new, members, is_filled)
                            .into_iter()
                            .flatten(),
                    );
                }
            }
        }
        Some(found)
    }

    /// `is_filled` says whether the members would leave no vacancy of their types in the new module.
    fn fit_under(
        &self,
        old: &ModuleInstance,
        new: &ModuleInstance,
        members: &[usize],
        is_filled: impl Fn() -> bool,
    ) -> Option<Vec<Pair>> {
        let (mut is_identified, mut has_equal, mut has_open_identifier) = (false, false, false);
        let mut pairs = Vec::new();

        for &orphan in members {
            let from = &self.orphans[orphan].address;
            let mut to = InstanceAddr {
                module: new.joined(&from.module.0[old.0.len()..]),
                ..from.clone()
            };
            if self.case.vacancy_at(&to).is_none() {
                to.key = counterpart(&to.key)?.clone();
            }

            let settings = likeness::settings_of(self.case.evaluator, &to)?;
            let likeness = self
                .compare(&settings.value, orphan)
                .filter(|likeness| !likeness.conflicts)?;
            is_identified |= likeness.is_identified;
            has_equal |= likeness.has_equal;
            has_open_identifier |= likeness.has_open_identifier
                || self.stored_of(orphan).is_none_or(|stored| {
                    likeness::lacks_identifier(&to.resource.kind, &settings.value, stored)
                });

            let mut pair = self.pair(orphan, to, Evidence::ModuleFits, true)?;
            pair.basis.add(&settings.basis);
            pairs.push(pair);
        }

        // That nothing conflicts is not enough where a key changes, or where a name could not be compared.
        let (old_key, new_key) = (&old.0.last()?.key, &new.0.last()?.key);
        let only_count_changes = old.path() == new.path() && counterpart(old_key) == Some(new_key);
        let is_renamed = old_key == new_key
            && old.path() != new.path()
            && !has_open_identifier
            && (has_equal || is_filled());
        (is_identified || only_count_changes || is_renamed).then_some(pairs)
    }

    /// A `moved` block turns off the move that `count` implies.
    fn by_moved_block(&self) -> Vec<Pair> {
        let of_one = |(index, orphan): (usize, &Orphan)| {
            let to = InstanceAddr {
                key: counterpart(&orphan.address.key)
                    .filter(|_| orphan.cause == Cause::MoveMisses)?
                    .clone(),
                ..orphan.address.clone()
            };
            let settings = likeness::settings_of(self.case.evaluator, &to)?;
            self.compare(&settings.value, index)
                .filter(|likeness| !likeness.conflicts)?;
            self.pair(index, to, Evidence::MovedBlock, false)
        };
        self.orphans.iter().enumerate().filter_map(of_one).collect()
    }

    /// A block of the same name comes first. One of another name counts if it is new, and the orphan's own is gone.
    fn add_candidates(&mut self, vacancies: &Vacancies) {
        let mut listed: HashMap<(&str, Option<&str>), Vec<InstanceAddr>> = HashMap::new();
        for address in vacancies
            .resources
            .iter()
            .filter(|address| !self.taken.contains(address))
        {
            let ResourceAddr { kind, name, .. } = &address.resource;
            let is_new = !self
                .case
                .ledger
                .has(&address.module, &address.resource, None);

            for name in [Some(&**name)].into_iter().chain(is_new.then_some(None)) {
                let list = listed.entry((kind, name)).or_default();
                list.extend((list.len() < CANDIDATES_LISTED).then(|| address.clone()));
            }
        }

        for (index, orphan) in self.orphans.iter().enumerate() {
            let ResourceAddr { kind, name, .. } = &orphan.address.resource;
            let has_block = matches!(orphan.cause, Cause::KindOfKey | Cause::KeyGone);

            if let Some(list) = listed
                .get(&(kind, Some(name)))
                .or(listed.get(&(kind, None)).filter(|_| !has_block))
            {
                self.matches
                    .candidates
                    .entry(index)
                    .or_insert_with(|| list.clone());
            }
        }
    }
}
