//! Works out the files that `generate` blocks write.
//!
//! The same settings may be given as a `generate` attribute that holds an object for each file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::generated_file::{GeneratedContents, GeneratedFile, IfExists, is_configuration};
use super::scope::FileScope;
use crate::config::file::ConfigFile;
use crate::syntax::eval::Value;
use crate::syntax::view::Body;
use crate::value::hash::sha256_hex;
use crate::value::package;
use crate::value::path::FilePath;
use crate::value::source::{Source, Span, Spanned};

const STAND_IN_NAME: &str = "generated.tf";

/// The files that one Terragrunt file generates, by label.
pub fn read_all(scope: &FileScope, body: Body) -> BTreeMap<String, GeneratedFile> {
    let mut files = BTreeMap::new();

    if let Some(attribute) = body.attribute("generate") {
        let span = scope.span(attribute.name_range);
        let entries = match scope.value(attribute.value) {
            Value::Object(entries) => entries,
            Value::Null => BTreeMap::new(),
            unknown => BTreeMap::from([(format!("{}", span.source.path), unknown)]),
        };
        for (label, settings) in entries {
            files.insert(label, Settings::new(settings, &span).file());
        }
    }

    for block in body.blocks("generate", 1) {
        let settings = Settings {
            template: written_template(scope, block.body),
            ..Settings::new(scope.attributes(block.body), &scope.span(block.header))
        };
        files.insert(block.labels[0].to_owned(), settings.file());
    }
    files
}

/// What Terragrunt, or Terraform after it, refuses in the `generate` blocks of one file.
pub fn refusals(scope: &FileScope, body: Body) -> Vec<Spanned<String>> {
    let mut refusals = Vec::new();
    let mut labels = BTreeSet::new();

    for block in body.blocks("generate", 1) {
        let label = block.labels[0];
        let value = if !labels.insert(label) {
            format!("two `generate` blocks are named \"{label}\"")
        } else if signs_json(scope, block.body) {
            "Terragrunt's signature is not JSON, so this file needs `disable_signature = true`"
                .to_owned()
        } else {
            continue;
        };
        let span = scope.span(block.header);
        refusals.push(Spanned { value, span });
    }
    refusals
}

fn signs_json(scope: &FileScope, generate: Body) -> bool {
    let path = scope.attribute(generate, "path").text();
    let is_json = path.is_ok_and(|path| path.ends_with(".json") && is_configuration(&path));

    is_json
        && ["disable", "disable_signature"]
            .iter()
            .map(|name| scope.attribute(generate, name))
            .all(|flag| flag == Value::Null || flag.as_bool() == Some(false))
}

pub fn writes_backend(remote_state: &Value) -> bool {
    let settings = remote_state.get("generate");
    !settings.is_missing() && settings != Value::Null
}

/// The file that the `generate` attribute of `remote_state` writes, if it has one.
pub fn backend_file(remote_state: &Value, span: &Span) -> Option<GeneratedFile> {
    let settings = Settings::new(remote_state.get("generate"), span);
    Some(GeneratedFile {
        span: span.clone(),
        name: Some(settings.name().ok()?),
        if_exists: settings.if_exists().ok()?,
        contents: GeneratedContents::Backend,
    })
}

/// The arguments for one file. An `Err` names what one of them depends on.
struct Settings {
    values: Value,
    span: Span,
    template: Option<String>,
}

impl Settings {
    fn new(values: Value, span: &Span) -> Self {
        Self {
            values,
            span: span.clone(),
            template: None,
        }
    }

    fn file(self) -> GeneratedFile {
        let name = self.name().ok();
        let (if_exists, contents) = self.effect().unwrap_or_else(|reason| {
            let contents = match &name {
                Some(name) if !is_configuration(name) => GeneratedContents::Nothing,
                _ => GeneratedContents::Unknown {
                    reason,
                    template: self.template.clone(),
                },
            };
            // A file that may be replaced by something unknown cannot be judged either.
            (self.if_exists().unwrap_or(IfExists::Replace), contents)
        });

        GeneratedFile {
            span: self.span,
            name,
            if_exists,
            contents,
        }
    }

    fn effect(&self) -> Result<(IfExists, GeneratedContents), String> {
        if self.is_disabled()? {
            return Ok((self.if_disabled()?, GeneratedContents::Nothing));
        }

        let name = match self.name() {
            Ok(name) => name,
            Err(reason) => return self.effect_under_unknown_name().ok_or(reason),
        };
        let contents = if !is_configuration(&name) {
            GeneratedContents::Nothing
        } else if name.contains('/') {
            return Err("a path outside the root module's folder".into());
        } else {
            GeneratedContents::Parsed(self.parse(&name)?)
        };
        Ok((self.if_exists()?, contents))
    }

    /// Contents that are configuration still count, although it is not known what they replace.
    fn effect_under_unknown_name(&self) -> Option<(IfExists, GeneratedContents)> {
        let file = self.parse(STAND_IN_NAME).ok()?;
        let is_configuration = file.unreadable.is_none();
        is_configuration.then_some((IfExists::Replace, GeneratedContents::Parsed(file)))
    }

    fn name(&self) -> Result<String, String> {
        let path = self.values.get("path").text()?;
        let cleaned = package::clean(&path).filter(|_| !path.starts_with('/'));
        Ok(cleaned.unwrap_or(path))
    }

    fn is_disabled(&self) -> Result<bool, String> {
        Ok(self.optional("disable")?.is_some_and(|text| text == "true"))
    }

    fn if_exists(&self) -> Result<IfExists, String> {
        match self.optional("if_exists")?.as_deref() {
            Some("skip") => Ok(IfExists::Keep),
            None | Some("overwrite") => Ok(IfExists::Replace),
            Some("overwrite_terragrunt") => Ok(IfExists::ReplaceOwn),
            Some("error") => Ok(IfExists::Stop),
            Some(_) => Err("an `if_exists` that is not valid".into()),
        }
    }

    /// To remove a file is to replace it with nothing.
    fn if_disabled(&self) -> Result<IfExists, String> {
        match self.optional("if_disabled")?.as_deref() {
            None | Some("skip") => Ok(IfExists::Keep),
            Some("remove") => Ok(IfExists::Replace),
            Some("remove_terragrunt") => Ok(IfExists::ReplaceOwn),
            Some(_) => Err("an `if_disabled` that is not valid".into()),
        }
    }

    fn optional(&self, name: &str) -> Result<Option<String>, String> {
        match self.values.get(name) {
            value if value.is_missing() || value == Value::Null => Ok(None),
            value => Ok(Some(value.text()?)),
        }
    }

    /// The file is shown under the place of its block, as in `root.hcl:12//provider.tf`.
    fn parse(&self, name: &str) -> Result<Arc<ConfigFile>, String> {
        let text = self.values.get("contents").text()?;
        let line = self.span.position().line;
        let shown = format!("{}:{line}//{name}", self.span.source.path);

        let path = FilePath::generated(shown, sha256_hex(text.as_bytes()));
        Ok(Arc::new(ConfigFile::parse(
            Source::new(path, text.into()),
            name,
        )))
    }
}

/// The `contents` of a `generate` block as they are written, if they are a string or a heredoc.
fn written_template(scope: &FileScope, generate: Body) -> Option<String> {
    let written = &scope.file.source.text[generate.attribute("contents")?.value.range()];
    (written.starts_with('"') || written.starts_with("<<")).then(|| written.to_owned())
}
