//! Gets what lies at an HTTP address: an archive, or a pointer to another source.
//!
//! No token is sent unless the registry asks for that. The path of such an address may be a signature itself, so an error names only
//! its host.

use std::fs::File;
use std::io::{self, Read, Seek};

use md5::Md5;
use reqwest::blocking::Response;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use url::Url;

use super::archive::{self, Format};
use super::guard::host_of;
use crate::io::http::{Http, HttpError, HttpReply, TimedBody, shown};
use crate::value::addr::HostedSource;
use crate::value::limits::{MODULE_PACKED_BYTES, too_large};
use crate::value::package::Contents;
use crate::value::source::decode;

/// The header in which a server says where a module is.
const LOCATION_HEADER: &str = "X-Terraform-Get";

pub enum Download {
    Archive(Contents),
    /// Another source, as it is written.
    Pointer(String),
}

pub fn download(http: &Http, source: &HostedSource) -> Result<Download, String> {
    let mut url = without_own_parameters(&source.url);

    let Some(format) = format_of(source) else {
        url.query_pairs_mut().append_pair("terraform-get", "1");
        return read_pointer(found(http.download(&url), &url)?).map(Download::Pointer);
    };
    let file = save(found(http.download(&url), &url)?)?;
    contents_of_archive(&file, format, source).map(Download::Archive)
}

/// An archive that a registry serves itself. As in OpenTofu, its address is taken as it is and its bytes tell its format.
pub fn download_directly(http: &Http, url: &Url, token: Option<&str>) -> Result<Contents, String> {
    let mut file = save(found(http.get(url, token), url)?)?;
    let mut start = [0; 2];
    let read = file.rewind().and_then(|()| file.read_exact(&mut start));

    let format = read.ok().and_then(|()| Format::by_start(&start));
    archive::contents_of(
        &file,
        format.ok_or("its package is no known kind of archive")?,
    )
}

/// None unless the address is that of an archive.
pub fn format_of(source: &HostedSource) -> Option<Format> {
    match source.parameter("archive") {
        Some(name) => Format::by_ending(&format!(".{name}")),
        None => Format::by_ending(source.url.path()),
    }
}

pub fn contents_of_archive(
    file: &File,
    format: Format,
    source: &HostedSource,
) -> Result<Contents, String> {
    if let Some(checksum) = source.parameter("checksum") {
        check_sum(file, &checksum)?;
    }
    archive::contents_of(file, format)
}

/// The value of `X-Terraform-Get`, unless it is missing or empty.
pub fn location_header(response: &Response) -> Option<String> {
    let value = response.headers().get(LOCATION_HEADER)?.to_str().ok()?;
    (!value.is_empty()).then(|| value.to_owned())
}

/// The other parameters keep their exact spelling, which a signature may cover.
fn without_own_parameters(address: &Url) -> Url {
    let pairs = address.query().unwrap_or_default().split('&');
    let kept: Vec<&str> = pairs
        .filter(|pair| !matches!(pair.split('=').next(), Some("" | "archive" | "checksum")))
        .collect();

    let mut url = address.clone();
    url.set_query((!kept.is_empty()).then(|| kept.join("&")).as_deref());
    url
}

fn found(answer: Result<Option<Response>, HttpError>, url: &Url) -> Result<Response, String> {
    match answer {
        Ok(Some(response)) => Ok(response),
        Ok(None) => Err(format!("{} does not have its package", host_of(url))),
        Err(error) => Err(without_path(&error, url)),
    }
}

fn without_path(error: &HttpError, url: &Url) -> String {
    error.0.replace(&shown(url), &host_of(url))
}

/// Copies a body into a file that has no name.
fn save(response: Response) -> Result<File, String> {
    let refusal = too_large("a module's archive", MODULE_PACKED_BYTES);
    if response.content_length() > Some(MODULE_PACKED_BYTES) {
        return Err(refusal);
    }

    // One byte more than the limit is read, to tell a body that fits exactly from a longer one.
    let mut body = TimedBody::new(response).take(MODULE_PACKED_BYTES + 1);
    let mut file = tempfile::tempfile().map_err(download_failed)?;
    if io::copy(&mut body, &mut file).map_err(download_failed)? > MODULE_PACKED_BYTES {
        return Err(refusal);
    }
    Ok(file)
}

/// `checksum` is `KIND:HEX`, or just the digits, whose number tells the kind.
fn check_sum(file: &File, checksum: &str) -> Result<(), String> {
    let (kind, expected) = checksum.split_once(':').unwrap_or(("", checksum));
    let found = match (kind, expected.len()) {
        ("md5", _) | ("", 32) => hash_of::<Md5>(file),
        ("sha1", _) | ("", 40) => hash_of::<Sha1>(file),
        ("sha256", _) | ("", 64) => hash_of::<Sha256>(file),
        ("sha512", _) | ("", 128) => hash_of::<Sha512>(file),
        _ => return Err("its archive has a kind of `checksum` that is not supported".into()),
    };

    if !found
        .map_err(download_failed)?
        .eq_ignore_ascii_case(expected)
    {
        return Err("its archive does not match the `checksum` in its address".into());
    }
    Ok(())
}

fn hash_of<Hasher: Digest>(mut file: &File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(hex::encode(Hasher::digest(bytes)))
}

pub fn download_failed(error: io::Error) -> String {
    format!("the download of its archive failed: {error}")
}

fn read_pointer(response: Response) -> Result<String, String> {
    if let Some(location) = location_header(&response) {
        return Ok(location);
    }

    let url = response.url().clone();
    let page = HttpReply::read(response).map_err(|error| without_path(&error, &url))?;
    meta_location(&decode(&page.body)).ok_or_else(|| {
        let host = host_of(&url);
        format!("{host} gave neither a known kind of archive nor an address")
    })
}

/// The `content` of `<meta name="terraform-get" content="...">` in a page.
fn meta_location(page: &str) -> Option<String> {
    let tag = page
        .split("<meta")
        .skip(1)
        .filter_map(|rest| rest.split('>').next())
        .find(|tag| tag_attribute(tag, "name") == Some("terraform-get"))?;
    Some(tag_attribute(tag, "content")?.replace("&amp;", "&"))
}

fn tag_attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    let (_, value) = tag.split_once(&format!("{name}="))?;
    let quote = value.chars().next().filter(|c| ['"', '\''].contains(c))?;
    value[1..].split(quote).next()
}
