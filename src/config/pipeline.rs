//! The jobs in GitHub, GitLab, Bitbucket and Azure pipeline files that run Terraform or OpenTofu:
//! which literal version each installs, and in which folders it works.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pins::Pin;
use crate::syntax::yaml::{self, Scalar, YamlNode};
use crate::value::path::normalize;
use crate::value::release::Tool;
use crate::value::source::{Source, Span};

pub struct Job {
    pub name: String,
    /// Where it first runs the tool.
    pub span: Span,
    pub pins: Vec<Pin>,
    /// Whether it runs whichever binary the runner has, or whichever is the newest.
    pub floats: bool,
    /// It applies to the roots at or below these. Empty if it works in a folder that is computed.
    pub folders: Vec<PathBuf>,
}

/// If `path` is a pipeline file, the top of its repository.
pub fn repository_of(path: &Path) -> Option<&Path> {
    let (name, folder) = (path.file_name()?.to_str()?, path.parent()?);
    let stem = name.strip_suffix(".yml").or(name.strip_suffix(".yaml"))?;
    if folder.ends_with(".github/workflows") {
        folder.parent()?.parent()
    } else if [".azure-pipelines", ".azuredevops", ".pipelines"]
        .iter()
        .any(|known| folder.ends_with(known))
    {
        folder.parent()
    } else {
        let known = stem.ends_with(".gitlab-ci")
            || stem == "bitbucket-pipelines"
            || stem.contains("azure-pipeline");
        known.then_some(folder)
    }
}

pub fn parse(source: &Arc<Source>, repository: &Path) -> Result<Vec<Job>, String> {
    if !["terraform", "tofu"]
        .iter()
        .any(|word| source.text.to_lowercase().contains(word))
    {
        return Ok(Vec::new());
    }
    let mut jobs = Vec::new();
    for document in yaml::parse(&source.text)? {
        collect(source, repository, "pipeline", &document, &[], &mut jobs);
    }
    Ok(jobs)
}

/// A mapping with `steps` or `script` is a job. It inherits the settings of the mappings around it.
fn collect<'a>(
    source: &Arc<Source>,
    repository: &Path,
    name: &str,
    node: &'a YamlNode,
    outer: &[Setting<'a>],
    jobs: &mut Vec<Job>,
) {
    const SHARED: [&str; 7] = [
        "env",
        "variables",
        "image",
        "default",
        "defaults",
        "container",
        "before_script",
    ];
    let YamlNode::Mapping(entries) = node else {
        return node
            .items()
            .iter()
            .for_each(|item| collect(source, repository, name, item, outer, jobs));
    };
    let has_script_steps = node
        .get("steps")
        .is_some_and(|steps| steps.items().iter().all(|step| step.get("step").is_none()));
    if has_script_steps || node.get("script").is_some() || node.get("extends").is_some() {
        let name = ["job", "name"]
            .iter()
            .find_map(|key| node.get(key)?.scalar())
            .map_or(name, |scalar| &scalar.text);
        return jobs.extend(job(source, repository, name, &settings("", node), outer));
    }
    let own = entries
        .iter()
        .filter(|(key, _)| SHARED.contains(&key.as_str()))
        .flat_map(|(key, value)| settings(key, value));
    let inherited: Vec<Setting> = own.chain(outer.iter().copied()).collect();
    for (key, value) in entries {
        collect(source, repository, key, value, &inherited, jobs);
    }
}

/// A scalar and the key that it stands under.
type Setting<'a> = (&'a str, &'a Scalar);

fn settings<'a>(key: &'a str, node: &'a YamlNode) -> Vec<Setting<'a>> {
    match node {
        YamlNode::Scalar(scalar) => vec![(key, scalar)],
        YamlNode::Sequence(items) => items.iter().flat_map(|item| settings(key, item)).collect(),
        // Azure lists variables as `name` and `value`.
        YamlNode::Mapping(entries) => match (
            node.get("name").and_then(YamlNode::scalar),
            node.get("value"),
        ) {
            (Some(name), Some(value)) => settings(&name.text, value),
            // A matrix tries several versions on purpose.
            _ => entries
                .iter()
                .filter(|(key, _)| key != "matrix")
                .flat_map(|(key, value)| settings(key, value))
                .collect(),
        },
    }
}

fn job(
    source: &Arc<Source>,
    repository: &Path,
    name: &str,
    own: &[Setting],
    outer: &[Setting],
) -> Option<Job> {
    let mut versions: Vec<_> = own
        .iter()
        .flat_map(|setting| self::versions(source, setting))
        .collect();
    if versions.is_empty() {
        versions.extend(
            outer
                .iter()
                .flat_map(|setting| self::versions(source, setting))
                .take(1),
        );
    }
    let pins: Vec<Pin> = versions
        .iter()
        .filter_map(|(tool, text, span)| Pin::parse(*tool, span.clone(), text))
        .collect();
    let run = own.iter().find_map(|setting| run(source, setting));
    let managed = own.iter().chain(outer).any(|(key, scalar)| {
        ["image", "container", "extends"].contains(key)
            && !scalar.text.contains("hashicorp/terraform")
            || [
                "tfenv", "tofuenv", "tenv ", "tfswitch", "asdf", "mise", "nix ",
            ]
            .iter()
            .any(|tool| scalar.text.contains(tool))
    });
    let floats = run.is_some()
        && !managed
        && versions
            .iter()
            .all(|(_, text, _)| text == "latest" || text == "light");
    let span = run.or_else(|| {
        own.iter()
            .flat_map(|setting| self::versions(source, setting))
            .next()
            .map(|found| found.2)
    })?;
    let mut named: Vec<&str> = own.iter().flat_map(folders).collect();
    if named.is_empty() {
        named = outer.iter().flat_map(folders).collect();
    }
    let folders = if named.is_empty() {
        vec![repository.to_owned()]
    } else {
        named
            .iter()
            .filter_map(|name| folder(repository, name))
            .collect()
    };
    Some(Job {
        name: name.to_owned(),
        span,
        pins,
        floats,
        folders,
    })
}

/// The place of `word` within a scalar, or the scalar's start.
fn span_of(source: &Arc<Source>, scalar: &Scalar, word: &str) -> Span {
    let found = source
        .text
        .get(scalar.range.clone())
        .and_then(|text| text.find(word));
    let (start, length) = found.map_or((0, 0), |start| (start, word.len()));
    source.span(scalar.range.start + start..scalar.range.start + start + length)
}

fn versions(source: &Arc<Source>, (key, scalar): &Setting) -> Vec<(Tool, String, Span)> {
    const MARKERS: [(&str, Tool); 7] = [
        ("hashicorp/terraform:", Tool::Terraform),
        ("releases.hashicorp.com/terraform/", Tool::Terraform),
        ("tfenv use ", Tool::Terraform),
        ("tfswitch ", Tool::Terraform),
        ("opentofu/opentofu:", Tool::Tofu),
        ("opentofu/releases/download/", Tool::Tofu),
        ("tofuenv use ", Tool::Tofu),
    ];
    let found = |tool, text: &str| (tool, text.to_owned(), span_of(source, scalar, text));
    match key.to_lowercase().replace(['_', '-'], "").as_str() {
        "terraformversion" | "tfversion" | "tfactionsversion" => {
            return vec![found(Tool::Terraform, &scalar.text)];
        }
        "tofuversion" | "opentofuversion" => return vec![found(Tool::Tofu, &scalar.text)],
        _ => {}
    }
    let after = MARKERS.iter().flat_map(|(marker, tool)| {
        scalar
            .text
            .split(marker)
            .skip(1)
            .map(move |rest| (*tool, rest))
    });
    let words = after.map(|(tool, rest)| {
        (
            tool,
            rest.split(|c: char| c.is_whitespace() || "/@\"';".contains(c))
                .next()
                .unwrap_or(rest),
        )
    });
    // `hashicorp/terraform:$TF_VERSION` defers to a variable, which is looked for under its own name.
    words
        .filter(|(_, word)| !word.starts_with('$'))
        .map(|(tool, word)| found(tool, word))
        .collect()
}

fn run(source: &Arc<Source>, (key, scalar): &Setting) -> Option<Span> {
    if *key == "task" {
        let is_runner =
            scalar.text.starts_with("TerraformTask") || scalar.text.starts_with("TerraformCLI");
        return is_runner.then(|| span_of(source, scalar, &scalar.text));
    }
    let words: Vec<&str> = scalar
        .text
        .split_whitespace()
        .filter(|word| !word.starts_with("-chdir"))
        .collect();
    let command = words.windows(2).find(|pair| {
        ["terraform", "tofu"].contains(&pair[0])
            && ["init", "plan", "apply", "destroy", "import", "state"].contains(&pair[1])
    })?;
    let is_script = [
        "run",
        "script",
        "bash",
        "pwsh",
        "powershell",
        "before_script",
        "inlineScript",
    ]
    .contains(key);
    is_script.then(|| span_of(source, scalar, command[0]))
}

fn folders<'a>((key, scalar): &Setting<'a>) -> Vec<&'a str> {
    if [
        "workingdirectory",
        "workingdir",
        "tfroot",
        "tfworkingdir",
        "tfdir",
        "tfactionsworkingdir",
    ]
    .contains(&key.to_lowercase().replace(['_', '-'], "").as_str())
    {
        return vec![&scalar.text];
    }
    let words: Vec<&str> = scalar
        .text
        .split(|c: char| c.is_whitespace() || c == ';')
        .filter(|word| !word.is_empty())
        .collect();
    let entered = words
        .windows(2)
        .filter(|pair| ["cd", "pushd"].contains(&pair[0]))
        .map(|pair| pair[1]);
    entered
        .chain(words.iter().filter_map(|word| word.strip_prefix("-chdir=")))
        .collect()
}

fn folder(repository: &Path, name: &str) -> Option<PathBuf> {
    const TOPS: [&str; 6] = [
        "${{ github.workspace }}",
        "${CI_PROJECT_DIR}",
        "$CI_PROJECT_DIR",
        "$BITBUCKET_CLONE_DIR",
        "$(System.DefaultWorkingDirectory)",
        "$(Build.SourcesDirectory)",
    ];
    let name = name.trim_matches(['"', '\'']);
    let name = TOPS
        .iter()
        .find_map(|top| name.strip_prefix(top))
        .map_or(name, |rest| rest.trim_start_matches('/'));
    (!name.contains('$') && !name.starts_with("..")).then(|| normalize(&repository.join(name)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::words::join;

    fn summary(text: &str) -> Vec<String> {
        let jobs = parse(&Source::of("ci.yml", text), Path::new("/r")).unwrap();
        let line = |job: &Job| {
            let (pins, folders) = (
                job.pins.iter().map(|pin| pin.span.text()),
                job.folders.iter().map(|dir| dir.display()),
            );
            format!(
                "{} [{}] floats={} [{}]",
                job.name,
                join(pins, " "),
                job.floats,
                join(folders, " ")
            )
        };
        jobs.iter().map(line).collect()
    }

    #[test]
    fn github() {
        let text = "# é\nenv: {TF_VERSION: 1.10}\njobs:\n  a:\n    defaults: {run: {working-directory: ./x}}\n    steps:\n    - run: terraform init\n  \
            b:\n    steps:\n    - with: {terraform_version: '0.14.7'}\n    - run: terraform -chdir=${{ matrix.d }} plan\n  c:\n    steps:\n    - run: make\n";
        assert_eq!(
            summary(text),
            ["a [1.10] floats=false [/r/x]", "b [0.14.7] floats=false []"]
        );
    }

    #[test]
    fn gitlab_and_bitbucket() {
        let gitlab = "image: {name: 'hashicorp/terraform:0.15.5'}\n.t: &t\n  script: [cd a, terraform plan]\nplan:\n  <<: *t\n  image: hashicorp/terraform:light\n";
        assert_eq!(
            summary(gitlab),
            [
                ".t [0.15.5] floats=false [/r/a]",
                "plan [] floats=true [/r/a]"
            ]
        );
        let bitbucket = "pipelines:\n  default:\n  - step:\n      name: go\n      image: hashicorp/terraform:1.5.7\n      script: [terraform apply]\n";
        assert_eq!(summary(bitbucket), ["go [1.5.7] floats=false [/r]"]);
    }

    #[test]
    fn azure() {
        let text = "jobs:\n- job: a\n  steps:\n  - task: TerraformInstaller@0\n    inputs: {terraformVersion: 0.14.7}\n- job: b\n  steps:\n  \
            - task: TerraformTaskV2@2\n    inputs: {workingDirectory: $(System.DefaultWorkingDirectory)/x}\n";
        assert_eq!(
            summary(text),
            ["a [0.14.7] floats=false [/r]", "b [] floats=true [/r/x]"]
        );
    }
}
