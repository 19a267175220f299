//! Proving a client's identity with its private key (RFC 7523).

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{
    ECDSA_P256_SHA256_FIXED_SIGNING, ECDSA_P384_SHA384_FIXED_SIGNING, EcdsaKeyPair,
    RSA_PKCS1_SHA256, RsaKeyPair,
};
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject as _;
use serde_json::json;

use super::login::now;
use super::{Fallible, base64, random};

const LIFETIME_SECONDS: u64 = 120;
const BAD_KEY: &str = "the private key must be RSA, P-256 or P-384, as PEM without a password";

pub(super) fn sign(pem: &str, client: &str, issuer: &str) -> Fallible<String> {
    let der = PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| BAD_KEY)?;
    let (der, time) = (der.secret_der(), now());
    let claims = json!({
        "iss": client, "sub": client, "aud": issuer,
        "jti": random()?, "iat": time, "exp": time + LIFETIME_SECONDS,
    });
    let message = |algorithm: &str| {
        let header = json!({"alg": algorithm, "typ": "JWT"});
        [header, claims.clone()]
            .map(|part| base64(part.to_string()))
            .join(".")
    };
    let source = SystemRandom::new();
    for (name, curve) in [
        ("ES256", &ECDSA_P256_SHA256_FIXED_SIGNING),
        ("ES384", &ECDSA_P384_SHA384_FIXED_SIGNING),
    ] {
        if let Ok(key) = EcdsaKeyPair::from_private_key_der(curve, der) {
            let message = message(name);
            let signature = key.sign(&source, message.as_bytes()).map_err(|_| BAD_KEY)?;
            return Ok(format!("{message}.{}", base64(signature)));
        }
    }
    let key = RsaKeyPair::from_pkcs8(der).or_else(|_| RsaKeyPair::from_der(der));
    let (key, message) = (key.map_err(|_| BAD_KEY)?, message("RS256"));
    let mut signature = vec![0; key.public_modulus_len()];
    let signed = key.sign(
        &RSA_PKCS1_SHA256,
        &source,
        message.as_bytes(),
        &mut signature,
    );
    signed.map_err(|_| BAD_KEY)?;
    Ok(format!("{message}.{}", base64(signature)))
}
