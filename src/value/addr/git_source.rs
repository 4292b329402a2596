//! A git repository, and the revision of it that a module's source asks for.
//!
//! Its URL may hold a password or a token. What it prints never does, and it has no `Debug`.

use std::fmt;

use url::Url;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct GitSource {
    /// What git is given. The query parameters that are Terraform's own are taken out.
    pub url: Url,
    /// The value of `ref`. Without one, the repository's default branch is meant.
    pub reference: Option<String>,
    /// Whether it has a `depth`, with which `ref` can only be a branch or a tag.
    pub is_shallow: bool,
}

impl GitSource {
    pub fn new(mut url: Url) -> Self {
        let mut reference = None;
        let mut is_shallow = false;
        let mut for_git = Vec::new();

        for (name, value) in url.query_pairs().into_owned() {
            match name.as_str() {
                "ref" => reference = reference.or(Some(value)),
                "depth" => is_shallow = value.parse::<u32>().is_ok_and(|depth| depth > 0),
                // A key in the scanned code is never used. The user's own ssh settings apply.
                "sshkey" => {}
                _ => for_git.push((name, value)),
            }
        }

        url.set_query(None);
        if !for_git.is_empty() {
            url.query_pairs_mut().extend_pairs(for_git);
        }
        Self {
            url,
            reference: reference.filter(|text| !text.is_empty()),
            is_shallow,
        }
    }

    /// The same repository at another revision.
    pub fn at(&self, reference: Option<&str>) -> Self {
        Self {
            url: self.url.clone(),
            reference: reference.map(str::to_owned),
            is_shallow: false,
        }
    }

    /// The scheme, host and path, which tell one repository from another and hold no credential.
    pub fn repository(&self) -> String {
        format!("{}://{}", self.url.scheme(), self.host_and_path())
    }

    /// After a `?` that was typed for `&`, a key may follow.
    pub fn shown_reference(&self) -> Option<&str> {
        self.reference.as_deref()?.split('?').next()
    }

    fn host_and_path(&self) -> &str {
        &self.url[url::Position::BeforeHost..url::Position::AfterPath]
    }
}

/// As in `github.com/acme/vpc@v1.2.0`.
impl fmt::Display for GitSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.url.scheme() == "file" {
            write!(f, "file://{}", self.url.path())?;
        } else {
            // A token that has a bare `/` in it is taken for a host and the start of a path.
            let after_credential = self.host_and_path().rsplit('@').next().unwrap_or_default();
            f.write_str(after_credential.trim_end_matches(".git"))?;
        }

        match self.shown_reference() {
            Some(reference) => write!(f, "@{reference}"),
            None => Ok(()),
        }
    }
}
