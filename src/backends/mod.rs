//! The places where states are kept, and the one sequence that replaces a state in any of them.
//!
//! A `Store` is one state: a file, stdin, or an object in a remote backend. A `Backend` is one
//! kind of remote backend, which finds stores. Code outside this folder works through those traits
//! and the table in `table.rs`; only the command line names a particular backend's types.

mod arguments;
mod azure;
mod backend;
mod backups;
mod budget;
mod gcs;
mod hcp;
mod http;
mod local;
mod redirect;
mod replace;
mod rest;
pub mod s3;
mod sharers;
mod store;
mod table;
mod url;
mod versions;

pub use self::backend::{
    Backend, ConfiguredBackend, Credentials, ListedObject, RemoteStore, RepairedFile, Unlisted,
    WriteOptions,
};
pub use self::local::LocalStore;
pub use self::redirect::{Destination, Origin, Redirect};
pub use self::replace::{HeldState, NewContent, Replaced, Replacement};
pub use self::store::{MaybeWritten, OpenElsewhere, Receipt, Store};
pub use self::table::{BackendOptions, Backends, parse_url};
pub use self::url::RemoteUrl;
pub use self::versions::{Extent, StoredVersion, VersionKind};
