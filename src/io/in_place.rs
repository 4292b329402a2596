//! Overwrites a file without replacing it, so that whoever has it open still has the live file.
//!
//! That cannot be done in one step. So the file starts with a mark until all the rest is written,
//! and a process that is killed never leaves a mix of old and new that could pass for JSON.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use super::interrupts;

/// A later release must still know this mark.
const UNFINISHED: &[u8] = b"UNFINISHED REPAIR\n";

/// The caller must hold the file's lock, and have a backup on the disk.
pub fn overwrite(file: &File, bytes: &[u8]) -> io::Result<()> {
    let (start, rest) = bytes.split_at(UNFINISHED.len().min(bytes.len()));

    interrupts::uninterrupted(|| {
        write_at(file, 0, UNFINISHED)?;
        write_at(file, start.len(), rest)?;
        file.set_len(bytes.len() as u64)?;
        write_at(file, 0, start)
    })?;

    // Only now, since each wait for the disk would lengthen the time in which a kill leaves the mark.
    file.sync_all()
}

/// Makes a file that has been replaced unfit to be taken for the live one.
fn spoil(file: &File) -> io::Result<()> {
    write_at(file, 0, UNFINISHED)
}

/// Spoils a file that has lost its name, and frees its room. Closing it would do that too, but only
/// when nothing else is left to do meanwhile.
pub fn discard(file: &File) -> io::Result<()> {
    spoil(file)?;
    file.set_len(UNFINISHED.len() as u64)
}

fn write_at(mut file: &File, offset: usize, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset as u64))?;
    file.write_all(bytes)
}

/// Whether these are the bytes of a file that [`overwrite`] has begun and not finished.
pub fn is_unfinished(bytes: &[u8]) -> bool {
    bytes.starts_with(UNFINISHED)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_can_grow_and_shrink_past_the_length_of_the_mark() {
        let file = tempfile::NamedTempFile::new().unwrap();

        for length in [100, 300, 50, UNFINISHED.len(), 2, 0] {
            let bytes: Vec<u8> = (0..=u8::MAX).cycle().skip(length).take(length).collect();
            overwrite(file.as_file(), &bytes).unwrap();
            assert_eq!(fs::read(file.path()).unwrap(), bytes);
        }
    }
}
