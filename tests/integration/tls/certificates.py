"""Certificates made on the spot, so that none is kept in the repository or ever expires there."""

import datetime
import ipaddress
import ssl
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass
class Identity:
    cert: Path
    key: Path
    certificate: x509.Certificate
    private_key: ec.EllipticCurvePrivateKey

    def flags(self, prefix=""):
        return [f"--{prefix}tls-cert", self.cert, f"--{prefix}tls-key", self.key]

    def key_text(self, passphrase=None):
        encryption = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
        return self.private_key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)

    def issue(self, name, **options):
        return make(self.cert.parent, name, issuer=self, **options)

    def trusting_context(self, client=None, version=None):
        """For a client that trusts this CA, and presents the identity `client`."""
        context = ssl.create_default_context(cafile=self.cert)
        if client:
            context.load_cert_chain(client.cert, client.key)
        if version:
            context.minimum_version = context.maximum_version = version
        return context


def host_entry(host):
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def make(folder, name, issuer=None, hosts=LOOPBACK, days=(-1, 30), is_ca=False):
    """`days` are the first and last of its validity, counted from now."""
    key = ec.generate_private_key(ec.SECP256R1())
    signer = issuer.private_key if issuer else key
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    start, end = (datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=day) for day in days)
    serial = x509.random_serial_number()
    certificate = (
        x509.CertificateBuilder(issuer.certificate.subject if issuer else subject, subject, key.public_key(), serial)
        .not_valid_before(start)
        .not_valid_after(end)
        .add_extension(x509.BasicConstraints(is_ca, None), critical=True)
        .add_extension(x509.KeyUsage(True, False, False, False, False, is_ca, is_ca, False, False), critical=True)
        .add_extension(x509.SubjectAlternativeName(map(host_entry, hosts)), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
        .sign(signer, hashes.SHA256())
    )
    identity = Identity(folder / f"{serial:x}.crt", folder / f"{serial:x}.key", certificate, key)
    identity.cert.write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    identity.key.write_bytes(identity.key_text())
    return identity
