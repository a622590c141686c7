//! TLS to a PostgreSQL server. The certificate and its host name are always verified.

use std::error::Error;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use rustls_platform_verifier::BuilderVerifierExt;
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::ext::pkix::SubjectAltName;

use super::parameters::Parameters;

/// The PEM files that the parameters name.
pub(super) struct Tls {
    /// Trusted in place of the system's authorities.
    roots: Option<String>,
    revoked: Option<String>,
    /// The client's own certificate and its key.
    identity: Option<(String, String)>,
}

impl Tls {
    pub(super) fn take_from(parameters: &mut Parameters) -> Self {
        Self {
            roots: parameters.take("sslrootcert").filter(|file| file != "system"),
            revoked: parameters.take("sslcrl"),
            identity: parameters.take("sslcert").zip(parameters.take("sslkey")),
        }
    }

    pub(super) fn config(&self) -> Result<ClientConfig, Box<dyn Error>> {
        #[expect(deprecated, reason = "the provider that replaces ring needs a long C build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()?;
        let builder = match &self.roots {
            None => builder.with_platform_verifier()?,
            Some(file) => {
                let (listed, mut roots) =
                    (read_all::<CertificateDer>(file)?, RootCertStore::empty());
                listed.iter().try_for_each(|certificate| roots.add(certificate.clone()))?;
                let revoked = self.revoked.as_deref().map(read_all).transpose()?;
                let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), provider)
                    .with_crls(revoked.unwrap_or_default())
                    .build()?;
                let verifier = Arc::new(RootFile { listed, chains });
                builder.dangerous().with_custom_certificate_verifier(verifier)
            }
        };
        let Some((certificate, key)) = &self.identity else {
            return Ok(builder.with_no_client_auth());
        };
        let key = PrivateKeyDer::from_pem_file(key).map_err(|error| format!("{key}: {error}"))?;
        Ok(builder.with_client_auth_cert(read_all(certificate)?, key)?)
    }
}

fn read_all<T: PemObject>(file: &str) -> Result<Vec<T>, String> {
    T::pem_file_iter(file).and_then(Iterator::collect).map_err(|error| format!("{file}: {error}"))
}

/// Verifies a server against `sslrootcert` as libpq does, which differs from the web's rules in two
/// ways that the certificates in PostgreSQL's manual need: a certificate in the file may be the
/// server's own though it is marked as an authority, and one with no alternative names is known by
/// its common name.
#[derive(Debug)]
struct RootFile {
    listed: Vec<CertificateDer<'static>>,
    chains: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for RootFile {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(presented)?;
        let certificate =
            Certificate::from_der(presented).map_err(|_| CertificateError::BadEncoding)?;
        if self.listed.contains(presented) {
            check_dates(&certificate, now)?;
        } else {
            match self.chains.verify_server_cert(presented, intermediates, host, ocsp, now) {
                // The name is checked last, so the chain holds.
                Err(rustls::Error::InvalidCertificate(
                    CertificateError::NotValidForNameContext { .. },
                )) => {}
                verdict => return verdict,
            }
        }
        if !is_known_by_common_name(&certificate, &host.to_str()) {
            verify_server_name(&parsed, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}

fn check_dates(certificate: &Certificate, now: UnixTime) -> Result<(), CertificateError> {
    let validity = certificate.tbs_certificate.validity;
    match now.as_secs() {
        now if now < validity.not_before.to_unix_duration().as_secs() => {
            Err(CertificateError::NotValidYet)
        }
        now if now > validity.not_after.to_unix_duration().as_secs() => {
            Err(CertificateError::Expired)
        }
        _ => Ok(()),
    }
}

fn is_known_by_common_name(certificate: &Certificate, host: &str) -> bool {
    let fields = &certificate.tbs_certificate;
    let mut subject = fields.subject.0.iter().flat_map(|part| part.0.iter());
    let name = subject.find(|it| it.oid == COMMON_NAME).map(|it| it.value.value());
    let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
    let mut accepted = wildcard.as_deref().into_iter().chain([host]);
    matches!(fields.get::<SubjectAltName>(), Ok(None))
        && name.is_some_and(|name| accepted.any(|it| name.eq_ignore_ascii_case(it.as_bytes())))
}
