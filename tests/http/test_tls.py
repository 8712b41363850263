"""An https target, with a certificate that signs itself."""

import ssl
import subprocess
from contextlib import suppress

import pytest

from tests.support.site import Api, Site, block, codes, reply
from tests.support.tools import require

PAGE = block("curl $BASE/ok -d a", '{"ok": true}') * 4


class SecureApi(Api):
    def __init__(self, folder):
        super().__init__()
        self.answers = {"POST /ok": reply(200, {"ok": True})}
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.load_cert_chain(folder / "certificate", folder / "key")

    def finish_request(self, request, address):
        with suppress(OSError), self._context.wrap_socket(request, server_side=True) as secure:
            super().finish_request(secure, address)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    options = "req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -days 2"
    names = "-subj /CN=shop.localhost -addext subjectAltName=DNS:shop.localhost"
    command = [require("openssl"), *options.split(), *names.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def site(project, folder):
    with SecureApi(folder) as api:
        yield Site(project, api)


@pytest.mark.parametrize(
    ("host", "is_trusted", "insecure"),
    [("shop.localhost", True, False), ("shop.localhost", False, True), ("127.0.0.1", True, True)],
)
def test_a_certificate_is_accepted_if_it_is_trusted_or_any_will_do(
    site, folder, monkeypatch, host, is_trusted, insecure
):
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(folder / "certificate"))
    report = site.check(PAGE, url=f"https://{host}:{site.api.port}", insecure=insecure)
    assert (report.verdict, site.api.targets()) == ("green", ["POST /ok"] * 4)


@pytest.mark.parametrize(("host", "is_trusted"), [("shop.localhost", False), ("127.0.0.1", True)])
def test_nothing_is_sent_past_a_certificate_that_is_unknown_or_another_host_s(
    site, folder, monkeypatch, host, is_trusted
):
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(folder / "certificate"))
    report = site.check(PAGE, url=f"https://{host}:{site.api.port}")
    assert (codes(report), report.exit_code, site.api.take()) == (["target-unavailable"], 3, [])
    assert "SSL_CERT_FILE" in report.findings[0].fix


def test_plain_http_to_an_https_port_is_unmeasured(site):
    assert (site.check(PAGE).exit_code, site.api.take()) == (3, [])


def test_an_authority_that_plain_openssl_made_is_trusted_as_curl_trusts_it(
    project, tmp_path, monkeypatch
):
    (tmp_path / "names").write_text("subjectAltName=DNS:shop.localhost")
    for options in (
        "req -x509 -newkey rsa:2048 -nodes -keyout ca-key -out ca -subj /CN=Test",
        "req -newkey rsa:2048 -nodes -keyout key -out request -subj /CN=shop.localhost",
        "x509 -req -in request -CA ca -CAkey ca-key -set_serial 1 -extfile names -out certificate",
    ):
        command = [require("openssl"), *options.split()]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    create = ssl.create_default_context

    def as_since_python_3_13():
        context = create()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_since_python_3_13)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca"))
    with SecureApi(tmp_path) as api:
        report = Site(project, api).check(PAGE, url=f"https://shop.localhost:{api.port}")
    assert report.verdict == "green"
