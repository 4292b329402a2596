//! Recognises the aws-chunked framing that some S3 stores keep as part of an uploaded object.
//!
//! Each chunk follows a line with its size in hex. The last has no bytes, and is followed by checksums.

use crate::value::edit::Edit;

/// The edits that leave only the chunks. None unless every chunk is whole and the last one is there.
pub fn removal(bytes: &[u8]) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    let (mut frame_start, mut line_start) = (0, 0);

    loop {
        let rest = bytes.get(line_start..)?;
        let digits = rest
            .iter()
            .take_while(|byte| byte.is_ascii_hexdigit())
            .count();
        let size = usize::from_str_radix(str::from_utf8(&rest[..digits]).ok()?, 16).ok()?;
        let line_length = memchr::memchr(b'\n', rest)? + 1;
        if !matches!(rest[digits], b';' | b'\r') {
            return None;
        }

        if size == 0 {
            let trailers = rest[line_length..]
                .split(|&byte| byte == b'\n')
                .map(<[u8]>::trim_ascii);
            edits.push(Edit::delete(frame_start..bytes.len()));
            return trailers
                .filter(|line| !line.is_empty())
                .all(|line| line.starts_with(b"x-amz-"))
                .then_some(edits);
        }

        edits.push(Edit::delete(frame_start..line_start + line_length));
        frame_start = (line_start + line_length).checked_add(size)?;
        if !bytes.get(frame_start..)?.starts_with(b"\r\n") {
            return None;
        }
        line_start = frame_start + 2;
    }
}
