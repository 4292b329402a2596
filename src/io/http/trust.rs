//! Which certificates of servers are trusted.
//!
//! Go, and so Terraform, accepts a server whose own certificate is among the trusted ones. rustls refuses one that
//! calls itself an authority, as those of `openssl req -x509` do, and lets one that does not vouch for others. Both cases are
//! judged here.

use std::sync::{Arc, OnceLock};
use std::{env, fs};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use x509_parser::prelude::{X509Certificate, X509Version, parse_x509_certificate};

use super::urls::HttpError;
use crate::value::source::decode;

type Certificates = Vec<CertificateDer<'static>>;

/// It may hold a private key, so it has no `Debug`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Trust {
    pub skips_verification: bool,
    pub authorities: Authorities,
    /// A client certificate and its key, in PEM.
    pub identity: Option<String>,
}

/// The texts are in PEM.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Authorities {
    #[default]
    System,
    SystemAnd(String),
    Only(String),
}

impl Trust {
    pub fn tls_config(&self) -> Result<ClientConfig, HttpError> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let verifier = Verifier {
            named: self.named_authorities()?,
            trusts_system: !matches!(self.authorities, Authorities::Only(_)),
            accepts_all: self.skips_verification,
            provider: Arc::clone(&provider),
            of_chains: OnceLock::new(),
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("the default provider has the default versions")
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));

        let Some(pem) = &self.identity else {
            return Ok(builder.with_no_client_auth());
        };
        certificates_in(pem.as_bytes())
            .zip(PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok())
            .and_then(|(chain, key)| builder.with_client_auth_cert(chain, key).ok())
            .ok_or_else(|| HttpError("the backend's client certificate or key is not PEM".into()))
    }

    fn named_authorities(&self) -> Result<Certificates, HttpError> {
        let mut named = match &self.authorities {
            Authorities::System => Vec::new(),
            Authorities::SystemAnd(pem) | Authorities::Only(pem) => certificates_in(pem.as_bytes())
                .filter(|found| found.iter().all(|der| parsed(der).is_some()))
                .ok_or_else(|| {
                    HttpError("the backend's CA certificates are not certificates in PEM".into())
                })?,
        };

        // Only on Linux does the system's verifier read this variable itself.
        let file = env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty());
        if let Some(path) = file.filter(|_| !matches!(self.authorities, Authorities::Only(_))) {
            let pem = fs::read(path)
                .map_err(|error| HttpError(format!("SSL_CERT_FILE cannot be read: {error}")))?;
            let found = certificates_in(&pem)
                .ok_or_else(|| HttpError("SSL_CERT_FILE is not PEM".into()))?;
            named.extend(found.into_iter().filter(|der| parsed(der).is_some()));
        }
        Ok(named)
    }
}

fn certificates_in(pem: &[u8]) -> Option<Certificates> {
    let found: Result<Certificates, _> =
        CertificateDer::pem_slice_iter(decode(pem).as_bytes()).collect();
    found.ok().filter(|found| !found.is_empty())
}

fn parsed<'a>(der: &'a CertificateDer) -> Option<X509Certificate<'a>> {
    Some(parse_x509_certificate(der).ok()?.1)
}

/// One of the first version has no way to say that it is an authority.
fn may_sign(certificate: &X509Certificate) -> bool {
    certificate.is_ca() || certificate.version() == X509Version::V1
}

#[derive(Debug)]
struct Verifier {
    named: Certificates,
    trusts_system: bool,
    accepts_all: bool,
    provider: Arc<CryptoProvider>,
    /// Made on first use, since it reads the system's certificates.
    of_chains: OnceLock<Result<Arc<dyn ServerCertVerifier>, Error>>,
}

impl Verifier {
    fn verifier_of_chains(&self) -> Result<Arc<dyn ServerCertVerifier>, Error> {
        let (named, provider) = (self.named.clone(), Arc::clone(&self.provider));
        if self.trusts_system {
            let verifier =
                rustls_platform_verifier::Verifier::new_with_extra_roots(named, provider)?;
            return Ok(Arc::new(verifier));
        }

        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(named);
        let verifier = WebPkiServerVerifier::builder_with_provider(store.into(), provider).build();
        Ok(verifier.map_err(|error| Error::General(error.to_string()))?)
    }

    /// The named certificates whose key has signed this one.
    fn named_issuers<'a>(
        &'a self,
        der: &'a CertificateDer,
    ) -> impl Iterator<Item = X509Certificate<'a>> {
        let certificate = parsed(der);
        let others = self
            .named
            .iter()
            .filter(move |named| *named != der)
            .filter_map(parsed);
        others.filter(move |issuer| {
            certificate.as_ref().is_some_and(|certificate| {
                certificate.issuer() == issuer.subject()
                    && certificate
                        .verify_signature(Some(issuer.public_key()))
                        .is_ok()
            })
        })
    }

    fn has_named_authority(&self, der: &CertificateDer) -> bool {
        let mut issuers = self.named_issuers(der);
        issuers.any(|issuer| {
            may_sign(&issuer)
                && issuer.validity().is_valid()
                && matches!(issuer.name_constraints(), Ok(None))
        })
    }

    fn trusts_itself(&self, certificate: &CertificateDer) -> bool {
        self.named.contains(certificate)
            || (self.trusts_system
                && rustls_native_certs::load_native_certs()
                    .certs
                    .contains(certificate))
    }
}

/// What is left to check of a certificate that is trusted, or whose issuer is.
fn check_alone(der: &CertificateDer, name: &ServerName, now: UnixTime) -> Result<(), Error> {
    let certificate = parsed(der).ok_or(CertificateError::BadEncoding)?;
    let now = now.as_secs().cast_signed();
    if now < certificate.validity().not_before.timestamp() {
        return Err(CertificateError::NotValidYet.into());
    }
    if now > certificate.validity().not_after.timestamp() {
        return Err(CertificateError::Expired.into());
    }

    let purposes = certificate
        .extended_key_usage()
        .map_err(|_| CertificateError::BadEncoding)?;
    if purposes.is_some_and(|purposes| !purposes.value.server_auth && !purposes.value.any) {
        return Err(CertificateError::InvalidPurpose.into());
    }
    verify_server_name(&ParsedCertificate::try_from(der)?, name)
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.accepts_all {
            return Ok(ServerCertVerified::assertion());
        }

        let of_chains = self
            .of_chains
            .get_or_init(|| self.verifier_of_chains())
            .clone()?;
        let verdict = of_chains.verify_server_cert(own, intermediates, name, ocsp_response, now);
        let calls_itself_authority = || parsed(own).is_some_and(|own| own.is_ca());
        let mut issuers = [own]
            .into_iter()
            .chain(intermediates)
            .flat_map(|der| self.named_issuers(der));

        match verdict {
            Ok(_) if issuers.any(|issuer| !may_sign(&issuer)) => {
                Err(CertificateError::UnknownIssuer.into())
            }
            Err(_)
                if self.trusts_itself(own)
                    || (calls_itself_authority() && self.has_named_authority(own)) =>
            {
                check_alone(own, name, now).map(|()| ServerCertVerified::assertion())
            }
            Err(_) if calls_itself_authority() => Err(Error::General(
                "its certificate is not trusted; name it in SSL_CERT_FILE".into(),
            )),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider
            .signature_verification_algorithms
            .supported_schemes()
    }
}
