//! Plans and applies fixes to small repositories in a temporary folder.

use std::sync::Arc;
use std::time::Duration;

use super::plan::Plan;
use super::planner::make_plan;
use super::round::Round;
use super::{ApplyOptions, Outcome, apply};
use crate::cli::testing::TestRepository;
use crate::load::Session;
use crate::model::fix::{Fix, Step};
use crate::model::since::Since;
use crate::value::edit::Edit;
use crate::value::source::Source;

const STATE: &str = include_str!("../../testdata/state-samples/v4-0.12.31.tfstate");
/// Its fix moves the constraint from `main.tf` to `versions.tf`.
const PROVIDER_WITH_VERSION: &str = "provider \"null\" {\n  version = \"2.1.2\"\n}\n";
/// What shows that the folders below it are not run by Terraform 0.11.
const VERSION_FILE: (&str, &str) = (".terraform-version", "1.15.5\n");
const EMPTY_TERRAFORM_BLOCK: &str = "terraform {\n}\n";

fn plan(session: &Session) -> Plan {
    make_plan(session, None).plan
}

fn apply_in_place(session: &Session, plan: &Plan) -> Vec<Outcome> {
    let options = ApplyOptions {
        out: None,
        lock_timeout: Duration::ZERO,
        back_up_text: false,
        upload_to: None,
    };
    apply(session, plan, &options)
}

/// A step that replaces the first `old` in a file.
fn replace(source: &Arc<Source>, old: &str, new: &str) -> Step {
    let start = source.text.find(old).unwrap();
    Step::Edit {
        source: Arc::clone(source),
        edits: vec![Edit::replace(start..start + old.len(), new)],
    }
}

fn texts_after(fixes: &[Fix]) -> Vec<String> {
    let round = Round::merge(fixes.iter().collect());
    round
        .texts
        .iter()
        .map(|text| text.after.text.clone())
        .collect()
}

#[test]
fn a_fix_that_overlaps_another_in_one_file_waits_in_all_its_files() {
    let a = Source::of("a.tf", "a = 1\n");
    let b = Source::of("b.tf", "b = 1\n");
    let first = Fix::of(replace(&a, "1", "2"), Since::ALWAYS);
    let second = Fix {
        steps: vec![replace(&b, "1", "3"), replace(&a, "1", "3")],
        since: Since::ALWAYS,
        provider_since: None,
        revives: None,
        changes_meaning: false,
        migration: None,
        notices: Vec::new(),
    };

    assert_eq!(texts_after(&[first, second]), ["a = 2\n"]);
}

#[test]
fn a_fix_that_breaks_the_syntax_of_one_file_is_left_out_of_all() {
    let a = Source::of("a.tf", "a = 1\n");
    let b = Source::of("b.tf", "b = 1\n");
    let c = Source::of("c.tf", "c = 1\n");
    let breaking = Fix {
        steps: vec![replace(&a, "1", "2"), replace(&b, "1", "[")],
        since: Since::ALWAYS,
        provider_since: None,
        revives: None,
        changes_meaning: false,
        migration: None,
        notices: Vec::new(),
    };
    let unrelated = Fix::of(replace(&c, "1", "2"), Since::ALWAYS);

    assert_eq!(texts_after(&[breaking, unrelated]), ["c = 2\n"]);
}

#[test]
fn only_the_fix_that_breaks_a_file_is_refused() {
    let a = Source::of("a.tf", "a = 1\nb = 2\nc = 3\n");
    let fixes = [
        replace(&a, "1", "4"),
        replace(&a, "2", "(<<E\nx\nE)"),
        replace(&a, "3", "5"),
        // It overlaps only the one that is refused.
        replace(&a, "2", "6"),
    ]
    .map(|step| Fix::of(step, Since::ALWAYS));

    let round = Round::merge(fixes.iter().collect());

    assert_eq!(round.texts[0].after.text, "a = 4\nb = 6\nc = 5\n");
    assert!(matches!(round.refused[..], [fix] if std::ptr::eq(fix, &fixes[1])));
}

#[test]
fn of_two_fixes_that_only_break_a_file_together_the_later_waits() {
    let a = Source::of("a.tf", "a = 1\nb = 2\n");
    let fixes =
        [replace(&a, "a", "c"), replace(&a, "b", "c")].map(|step| Fix::of(step, Since::ALWAYS));

    let round = Round::merge(fixes.iter().collect());

    assert_eq!(round.texts[0].after.text, "c = 1\nb = 2\n");
    assert!(round.refused.is_empty());
}

#[test]
fn a_version_file_is_not_formatted_as_hcl() {
    let tools = Source::of(".tool-versions", "terraform   1.5.7\n");
    let mise = Source::of("mise.toml", "terraform = \"1.5.7\"\n");
    let fixes = [
        replace(&tools, "1.5.7", "1.15.5"),
        replace(&mise, "\"1.5.7\"", "  \"1.15.5\""),
    ]
    .map(|step| Fix::of(step, Since::ALWAYS));

    assert_eq!(
        texts_after(&fixes),
        ["terraform   1.15.5\n", "terraform =   \"1.15.5\"\n"]
    );
}

#[test]
fn one_plan_takes_the_fixes_that_other_fixes_uncover() {
    // An entry is only called unused once the lock file is valid, and `2.1` is not a full version.
    let lock = "provider \"registry.terraform.io/hashicorp/null\" {\n  version = \"2.1\"\n}\n";
    let repository = TestRepository::new(&[("main.tf", ""), (".terraform.lock.hcl", lock)]);
    let settings = repository.settings("", "");
    let session = settings.session();

    let outcomes = apply_in_place(&session, &plan(&session));

    assert_eq!(outcomes.len(), 1);
    assert_eq!(repository.read(".terraform.lock.hcl").trim(), "");
    assert!(plan(&settings.session()).is_empty());
}

#[test]
fn the_file_that_gains_a_constraint_is_written_before_the_one_that_loses_it() {
    let repository = TestRepository::new(&[
        VERSION_FILE,
        ("main.tf", PROVIDER_WITH_VERSION),
        ("other/main.tf", "locals { a = list(1) }\n"),
    ]);
    let settings = repository.settings("", "");

    let plan = plan(&settings.session());

    let groups: Vec<Vec<String>> = plan
        .order
        .groups(plan.changes.keys())
        .iter()
        .map(|group| group.iter().map(|path| repository.name_of(path)).collect())
        .collect();
    assert_eq!(
        groups,
        [vec!["versions.tf", "main.tf"], vec!["other/main.tf"]]
    );
}

#[test]
fn a_constraint_is_not_removed_if_its_new_place_could_not_be_written() {
    let repository = TestRepository::new(&[
        VERSION_FILE,
        ("main.tf", PROVIDER_WITH_VERSION),
        ("versions.tf", EMPTY_TERRAFORM_BLOCK),
    ]);
    let settings = repository.settings("", "");
    let session = settings.session();
    let plan = plan(&session);

    repository.write("versions.tf", "# edited meanwhile\n");
    let outcomes = apply_in_place(&session, &plan);

    assert_eq!(outcomes.len(), 2);
    assert!(
        outcomes
            .iter()
            .all(|outcome| outcome.written.is_none() && outcome.failure.is_some())
    );
    assert_eq!(repository.read("main.tf"), PROVIDER_WITH_VERSION);
    assert_eq!(repository.read("versions.tf"), "# edited meanwhile\n");
}

#[test]
fn a_state_that_changed_after_the_plan_is_not_written() {
    let repository = TestRepository::new(&[("old.tfstate", STATE)]);
    let settings = repository.settings("", "");
    let session = settings.session();
    let plan = plan(&session);

    let newer = format!("{STATE}\n");
    repository.write("old.tfstate", &newer);
    let outcomes = apply_in_place(&session, &plan);

    let failure = outcomes[0].failure.as_ref().unwrap();
    assert!(failure.message.contains("it changed after it was read"));
    assert_eq!(repository.read("old.tfstate"), newer);
}

/// A handle under a name that is gone stands in for that of a process that cannot be seen. One under
/// the real name would be seen in any child that another test happens to be starting.
#[cfg(target_os = "linux")]
#[test]
fn a_replaced_state_is_spoilt_for_whoever_had_it_open_unseen() {
    let repository = TestRepository::new(&[("old.tfstate", STATE)]);
    let settings = repository.settings("", "");
    let session = settings.session();
    let plan = plan(&session);
    let path = plan.changes.keys().next().unwrap();
    let other_name = path.real().with_extension("link");
    std::fs::hard_link(path.real(), &other_name).unwrap();
    let unseen = std::fs::File::open(&other_name).unwrap();
    std::fs::remove_file(other_name).unwrap();

    apply_in_place(&session, &plan);

    let left_open = std::io::read_to_string(unseen).unwrap();
    assert!(left_open.starts_with("REPLACED"));
    assert!(repository.read("old.tfstate").contains("hashicorp/null"));
}
