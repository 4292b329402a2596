//! The record that says who holds a state lock.
//!
//! Every backend stores the same JSON, and Terraform shows it to whoever finds the state locked.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::value::words::count;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct LockInfo {
    /// What `terraform force-unlock` takes.
    #[serde(rename = "ID")]
    pub id: String,
    pub operation: String,
    pub info: String,
    /// The holder, as `user@host`.
    pub who: String,
    /// The version of the program that took the lock.
    pub version: String,
    pub created: String,
    /// The state that is locked.
    pub path: String,
}

impl LockInfo {
    /// A record that cannot be read still locks the state, so it gives one with empty fields.
    pub fn parse(bytes: &[u8]) -> Self {
        serde_json::from_slice(bytes).unwrap_or_default()
    }

    /// The record for a lock that this program takes now.
    pub fn ours(id: String, who: String, path: String) -> Self {
        Self {
            id,
            operation: "terraform-doctor fix".into(),
            info: String::new(),
            who,
            version: env!("CARGO_PKG_VERSION").into(),
            created: Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            path,
        }
    }

    fn age(&self, now: Timestamp) -> Option<String> {
        const UNITS: [(i64, &str); 4] = [
            (86_400, "day"),
            (3_600, "hour"),
            (60, "minute"),
            (1, "second"),
        ];

        let seconds = now.as_second() - self.created.parse::<Timestamp>().ok()?.as_second();
        let (length, unit) = UNITS.into_iter().find(|(length, _)| seconds >= *length)?;
        Some(count(usize::try_from(seconds / length).ok()?, unit))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("strings always serialise")
    }

    /// Describes the holder, as in `ann@laptop for 3 hours, since 2024-01-02T03:04:05Z (OperationTypeApply)`.
    /// Parts that the record lacks are left out.
    pub fn describe_holder(&self, now: Timestamp) -> String {
        let mut text = if self.who.is_empty() {
            "another process".to_owned()
        } else {
            self.who.clone()
        };

        if let Some(age) = self.age(now) {
            text += &format!(" for {age},");
        }
        if !self.created.is_empty() {
            text += &format!(" since {}", self.created);
        }
        if !self.operation.is_empty() {
            text += &format!(" ({})", self.operation);
        }
        text
    }
}
