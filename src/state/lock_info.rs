//! The record that says who holds a state lock. Every backend uses the same JSON.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct LockInfo {
    #[serde(rename = "ID")]
    pub id: String,
    pub operation: String,
    pub info: String,
    pub who: String,
    pub version: String,
    pub created: String,
    pub path: String,
}

impl LockInfo {
    /// A record that cannot be read still locks the state; its holder is then unknown.
    pub fn parse(bytes: &[u8]) -> Self {
        serde_json::from_slice(bytes).unwrap_or_default()
    }

    pub fn ours(id: String, who: String, path: String) -> Self {
        Self {
            id,
            operation: "terraform-doctor fix".into(),
            info: String::new(),
            who,
            version: env!("CARGO_PKG_VERSION").into(),
            created: jiff::Timestamp::now()
                .strftime("%Y-%m-%dT%H:%M:%SZ")
                .to_string(),
            path,
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("strings always serialise")
    }

    /// `ann@laptop since 2024-01-02T03:04:05Z (OperationTypeApply)`, with what is known of that.
    pub fn holder(&self) -> String {
        let mut text = if self.who.is_empty() {
            "another process".to_owned()
        } else {
            self.who.clone()
        };
        if !self.created.is_empty() {
            text += &format!(" since {}", self.created);
        }
        if !self.operation.is_empty() {
            text += &format!(" ({})", self.operation);
        }
        text
    }
}
