//! Remote modules, read from the module cache that `testdata/cache` holds. `tests/real` fetches them.

use std::fs;

use serde_json::json;

use crate::support::{Project, items, repository};

const SCAN: &str = "scan --target 1.15 --cache-dir ../cache";

fn with_cache(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.copy_testdata("cache", "../cache");
    project
}

#[test]
fn the_page_on_modules_shows_a_real_finding() {
    let call = "module \"vpc\" {\n  source  = \"acme/vpc/aws\"\n  version = \"1.0.0\"\n}\n";
    let project = with_cache(&[("dev/main.tf", call), ("prod/main.tf", call)]);

    let run = project.run(SCAN).exits(1);

    let (finding, _) = run.stdout.split_once("\n\n").unwrap();
    let page = fs::read_to_string(repository().join("docs/modules.md")).unwrap();
    assert!(page.replace('\r', "").contains(finding), "{finding}");
}

#[test]
fn a_stored_repository_is_read_under_any_spelling_of_its_source() {
    for source in [
        "github.com/acme/vpc//m?ref=v1.0.0",
        "git::https://me:token@github.com/acme/vpc.git//m/?ref=v1.0.0",
    ] {
        let call = format!("module \"m\" {{\n  source = \"{source}\"\n}}\n");
        let project = with_cache(&[("main.tf", &call)]);

        let report = project.json(SCAN);

        let expected = json!({
            "name": "github.com/acme/vpc@v1.0.0//m",
            "path": "github.com/acme/vpc@v1.0.0//m/main.tf",
            "line": 2,
            "calls": [{"root": ".", "path": "main.tf", "line": 1}],
            "upgrade_to": "v1.1.0",
        });
        assert_eq!(items(&report["findings"])[0]["module"], expected);
    }
}

#[test]
fn a_folder_that_a_package_lacks_is_an_error() {
    let call = "module \"m\" {\n  source = \"github.com/acme/vpc//absent?ref=v1.0.0\"\n}\n";
    let project = with_cache(&[("main.tf", call)]);

    assert_eq!(project.findings(SCAN), ["error module-call-invalid"]);
}

#[test]
fn module_hosts_takes_no_urls() {
    let project = Project::new(&[("main.tf", "")]);

    let run = project
        .run("scan --module-hosts https://github.com")
        .exits(2);

    assert!(run.stderr.contains("--module-hosts"), "{}", run.stderr);
}
