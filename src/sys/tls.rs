//! Whom to trust over TLS.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;

use super::files;

/// Trusts the authorities in `ca_file`, or without one the system's.
pub fn client(ca_file: Option<&Path>) -> Result<ClientConfig> {
    client_with(ca_file, false)
}

/// Also trusts a server whose own certificate is in `ca_file`, whatever its name and dates: cameras sign their own.
pub fn camera_client(ca_file: Option<&Path>) -> Result<ClientConfig> {
    client_with(ca_file, true)
}

fn client_with(ca_file: Option<&Path>, is_pinning: bool) -> Result<ClientConfig> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
        .with_safe_default_protocol_versions()?;
    let Some(path) = ca_file else {
        return Ok(builder.with_platform_verifier()?.with_no_client_auth());
    };
    let (pem, mut roots) = (files::read_text(path, 1 << 20)?, RootCertStore::empty());
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect();
    roots.add_parsable_certificates(certificates.clone());
    ensure!(!roots.is_empty(), "{} holds no PEM certificate", path.display());
    let verifier = Pinning {
        pinned: if is_pinning { certificates } else { Vec::new() },
        usual: WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build()?,
    };
    Ok(builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth())
}

/// A pinned server must still prove that it holds the certificate's key.
#[derive(Debug)]
struct Pinning {
    pinned: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for Pinning {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.pinned.iter().any(|pinned| pinned == own) {
            true => Ok(ServerCertVerified::assertion()),
            false => self.usual.verify_server_cert(own, chain, name, ocsp, now),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, own, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, own, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
