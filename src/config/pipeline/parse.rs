//! Walks a pipeline file in search of jobs, and hands each the settings that it inherits.

use std::path::Path;
use std::sync::Arc;

use super::files::{is_atlantis, is_dockerfile};
use super::job::Job;
use super::setting::{self, PipelineSetting};
use super::{atlantis, dockerfile};
use crate::syntax::yaml::{self, YamlNode};
use crate::value::source::Source;

/// The keys whose settings hold for every job below the mapping that has them.
const INHERITED_KEYS: [&str; 7] = [
    "env",
    "variables",
    "image",
    "default",
    "defaults",
    "container",
    "before_script",
];

/// The jobs of a pipeline file that use either tool, or the reason why its YAML cannot be read.
pub fn parse(source: &Arc<Source>, repository: &Path) -> Result<Vec<Job>, String> {
    let text = source.text.to_lowercase();
    if !text.contains("terraform") && !text.contains("tofu") {
        return Ok(Vec::new());
    }

    let name = source.path.name();
    if is_dockerfile(name.as_bytes()) {
        return Ok(dockerfile::jobs(source, repository));
    }
    if is_atlantis(name) {
        let documents = yaml::parse(&source.text)?;
        return Ok(documents
            .iter()
            .flat_map(|document| atlantis::jobs(source, repository, document))
            .collect());
    }

    let mut finder = JobFinder {
        source,
        repository,
        jobs: Vec::new(),
    };
    for document in yaml::parse(&source.text)? {
        finder.search("pipeline", &document, &[]);
    }
    Ok(finder.jobs)
}

struct JobFinder<'a> {
    source: &'a Arc<Source>,
    repository: &'a Path,
    jobs: Vec<Job>,
}

impl JobFinder<'_> {
    /// Finds the jobs in `node`, which stands under `key`.
    fn search<'a>(&mut self, key: &str, node: &'a YamlNode, inherited: &[PipelineSetting<'a>]) {
        let YamlNode::Mapping(entries) = node else {
            for item in node.items() {
                self.search(key, item, inherited);
            }
            return;
        };

        if is_job(node) {
            self.read_job(key, node, inherited);
            return;
        }

        let handed_down: Vec<PipelineSetting> = entries
            .iter()
            .filter(|(key, _)| INHERITED_KEYS.contains(&key.as_str()))
            .flat_map(|(key, value)| setting::flatten(key, value))
            .chain(inherited.iter().copied())
            .collect();
        for (key, value) in entries {
            self.search(key, value, &handed_down);
        }
    }

    fn read_job(&mut self, key: &str, node: &YamlNode, inherited: &[PipelineSetting]) {
        let name = ["job", "name"]
            .iter()
            .find_map(|name_key| node.get(name_key)?.scalar())
            .map_or(key, |scalar| &scalar.text);
        let own = setting::flatten("", node);

        if let Some(job) = Job::read(self.source, self.repository, name, &own, inherited) {
            self.jobs.push(job);
        }
    }
}

/// Whether a mapping is a job: it has `steps`, a `script`, or another job that it `extends`.
fn is_job(node: &YamlNode) -> bool {
    // Bitbucket groups jobs under `steps`, and calls each of them a `step`.
    let has_own_steps = node
        .get("steps")
        .is_some_and(|steps| steps.items().iter().all(|step| step.get("step").is_none()));

    has_own_steps || node.get("script").is_some() || node.get("extends").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::words::join;

    fn describe(job: &Job) -> String {
        let pins = join(job.pins.iter().map(|pin| pin.span.text()), " ");
        let folders = join(job.folders.iter().map(|dir| dir.display()), " ");
        format!("{} [{pins}] floats={} [{folders}]", job.name, job.floats)
    }

    fn jobs_in(text: &str) -> Vec<String> {
        let jobs = parse(&Source::of("ci.yml", text), Path::new("/r")).unwrap();
        jobs.iter().map(describe).collect()
    }

    #[test]
    fn github() {
        let text = "
# é
env: {TF_VERSION: 1.10}
jobs:
  a:
    defaults: {run: {working-directory: ./x}}
    steps:
    - run: terraform init
  b:
    steps:
    - with: {terraform_version: '0.14.7'}
    - run: terraform -chdir=${{ matrix.d }} plan
  c:
    steps:
    - run: make
";
        assert_eq!(
            jobs_in(text),
            ["a [1.10] floats=false [/r/x]", "b [0.14.7] floats=false []"]
        );
    }

    #[test]
    fn gitlab() {
        let text = "
image: {name: 'hashicorp/terraform:0.15.5'}
.t: &t
  script: [cd a, terraform plan]
plan:
  <<: *t
  image: hashicorp/terraform:light
";
        assert_eq!(
            jobs_in(text),
            [
                ".t [0.15.5] floats=false [/r/a]",
                "plan [] floats=true [/r/a]"
            ]
        );
    }

    #[test]
    fn bitbucket() {
        let text = "
pipelines:
  default:
  - step:
      name: go
      image: hashicorp/terraform:1.5.7
      script: [terraform apply]
";
        assert_eq!(jobs_in(text), ["go [1.5.7] floats=false [/r]"]);
    }

    #[test]
    fn azure() {
        let text = "
jobs:
- job: a
  steps:
  - task: TerraformInstaller@0
    inputs: {terraformVersion: 0.14.7}
- job: b
  steps:
  - task: TerraformTaskV2@2
    inputs: {workingDirectory: $(System.DefaultWorkingDirectory)/x}
";
        assert_eq!(
            jobs_in(text),
            ["a [0.14.7] floats=false [/r]", "b [] floats=true [/r/x]"]
        );
    }
}
