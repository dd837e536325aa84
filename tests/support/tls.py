"""A certificate for loopback that no system trusts."""

import ssl
import subprocess

from tests.support import needs


def own_authority():
    """Writes `ca.pem` into the working folder, and returns a server's context."""
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = [needs.program("openssl"), "req", "-x509", "-newkey", "ed25519", "-nodes", *subject]
    subprocess.run([*command, "-keyout", "key.pem", "-out", "ca.pem"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("ca.pem", "key.pem")
    return tls
