//! A module that lies on a web server or in a bucket, as an archive or as a folder of objects.
//!
//! Its URL may hold a password, a key or a signature. What it prints never does, and it has no `Debug`.

use std::fmt;

use percent_encoding::percent_decode_str;
use url::{Position, Url};

const ARCHIVE_ENDINGS: [&str; 7] = [".zip", ".gz", ".tgz", ".bz2", ".tbz2", ".xz", ".txz"];
const AWS_DOMAINS: [&str; 2] = [".amazonaws.com", ".amazonaws.com.cn"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct HostedSource {
    pub service: Hosting,
    pub url: Url,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hosting {
    /// An archive, or a page that points to another source.
    Web,
    S3,
    Gcs,
}

pub struct BucketPlace {
    pub bucket: String,
    pub key: String,
    /// For S3 alone.
    pub region: Option<String>,
    /// The address of a store that speaks S3 and is not Amazon's.
    pub endpoint: Option<String>,
}

impl HostedSource {
    pub fn parameter(&self, name: &str) -> Option<String> {
        let (_, value) = self
            .url
            .query_pairs()
            .find(|(key, value)| key == name && !value.is_empty())?;
        Some(value.into_owned())
    }

    /// Whether it says which contents it means.
    pub fn is_fixed(&self) -> bool {
        self.parameter("checksum").is_some()
            || (self.service == Hosting::S3 && self.parameter("version").is_some())
    }

    /// What tells one such source from another, without its login and its keys for AWS.
    pub fn identity(&self) -> String {
        let pairs = self.url.query().unwrap_or_default().split('&');
        let query: Vec<&str> = pairs
            .filter(|pair| !pair.starts_with("aws_access"))
            .collect();
        let place = &self.url[Position::BeforeHost..Position::AfterPath];
        format!("{}://{place}?{}", self.url.scheme(), query.join("&"))
    }

    /// None for the web, and for an address that Terraform would not understand either.
    pub fn place_in_bucket(&self) -> Option<BucketPlace> {
        let host = self.url.host_str()?;
        let path = percent_decode_str(self.url.path().strip_prefix('/')?)
            .decode_utf8()
            .ok()?;
        let at_amazon = AWS_DOMAINS
            .iter()
            .find_map(|domain| host.strip_suffix(domain));
        let region_in = |label: &str| label.strip_prefix("s3-").unwrap_or("us-east-1").to_owned();

        let ((bucket, key), region) = match (self.service, at_amazon) {
            (Hosting::Web, _) => return None,
            (Hosting::Gcs, _) => match path.splitn(4, '/').collect::<Vec<_>>()[..] {
                [_storage, _version, bucket, key] if host.ends_with(".googleapis.com") => {
                    ((bucket, key), None)
                }
                _ => return None,
            },
            (Hosting::S3, None) => (
                path.split_once('/')?,
                Some(self.parameter("region").unwrap_or(region_in("s3"))),
            ),
            (Hosting::S3, Some(start)) => match start.split('.').collect::<Vec<_>>()[..] {
                [service] => (path.split_once('/')?, Some(region_in(service))),
                ["s3", region] => (path.split_once('/')?, Some(region.to_owned())),
                [bucket, service] => ((bucket, &*path), Some(region_in(service))),
                [bucket, _service, region] => ((bucket, &*path), Some(region.to_owned())),
                _ => return None,
            },
        };

        let is_elsewhere = self.service == Hosting::S3 && at_amazon.is_none();
        Some(BucketPlace {
            bucket: bucket.to_owned(),
            key: key.to_owned(),
            region,
            endpoint: is_elsewhere.then(|| self.url.origin().ascii_serialization()),
        })
    }
}

/// As in `example.com/.../vpc.zip`, since any other part of the path may be a signature.
impl fmt::Display for HostedSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A token that has a bare `/` in it is taken for a host and the start of a path.
        let place = &self.url[Position::BeforeHost..Position::AfterPath];
        let place = place
            .rsplit('@')
            .next()
            .unwrap_or_default()
            .trim_end_matches('/');

        let is_archive = |name: &str| ARCHIVE_ENDINGS.iter().any(|ending| name.ends_with(ending));
        match place.split('/').collect::<Vec<_>>()[..] {
            _ if self.service != Hosting::Web => f.write_str(place),
            [_, name] if is_archive(name) => f.write_str(place),
            [host, .., name] if is_archive(name) => write!(f, "{host}/.../{name}"),
            [host, _, ..] => write!(f, "{host}/..."),
            _ => f.write_str(place),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_an_address_at_amazon_gives_its_bucket_and_region() {
        for (address, region) in [
            ("s3.amazonaws.com/b/k/m.zip", "us-east-1"),
            ("s3-eu-west-1.amazonaws.com/b/k/m.zip", "eu-west-1"),
            ("s3.eu-west-1.amazonaws.com/b/k/m.zip", "eu-west-1"),
            ("b.s3-eu-west-1.amazonaws.com/k/m.zip", "eu-west-1"),
            ("b.s3.cn-north-1.amazonaws.com.cn/k/m.zip", "cn-north-1"),
        ] {
            let url = format!("https://{address}").parse().unwrap();
            let place = HostedSource {
                service: Hosting::S3,
                url,
            }
            .place_in_bucket()
            .unwrap();

            assert_eq!((&*place.bucket, &*place.key), ("b", "k/m.zip"), "{address}");
            assert_eq!(
                (place.region.as_deref(), place.endpoint),
                (Some(region), None),
                "{address}"
            );
        }
    }
}
