//! The error that both HCL syntaxes share.

/// Why a file did not parse. The message never quotes the file, which may hold credentials.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub message: String,
    /// The byte at which the parser stopped.
    pub offset: usize,
}
