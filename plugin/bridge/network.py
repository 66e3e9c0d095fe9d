"""Reaching the network as QGIS does, with its proxy and its certificates."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import QgsApplication, QgsNetworkAccessManager
from qgis.PyQt.QtCore import QEventLoop, QTimer, QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyQuery, QNetworkReply, QNetworkRequest

from ..core.errors import UserError
from ..core.i18n import tr
from ..core.reporting import Reporter

_POLL_MILLISECONDS = 100


def host_of(address: str) -> str:
    """Name an address to the user, without any password that it holds."""
    return QUrl(address).host() or QUrl(address).path()


def fetch(address: str, reporter: Reporter) -> tuple[bytes, str]:
    """Download into memory. Returns the content, and its address after any redirection."""
    request, names = QNetworkRequest(QUrl(address)), QNetworkRequest.Attribute
    redirects = QNetworkRequest.RedirectPolicy.NoLessSafeRedirectPolicy
    request.setAttribute(names.RedirectPolicyAttribute, redirects)
    request.setAttribute(names.CacheSaveControlAttribute, False)
    request.setRawHeader(b"Accept", b"text/html, */*;q=0.1")
    reply = QgsNetworkAccessManager.instance().get(request)
    waiting = QEventLoop()
    reply.finished.connect(waiting.quit)
    try:
        while not reply.isFinished():
            reporter.check_canceled()
            QTimer.singleShot(_POLL_MILLISECONDS, waiting.quit)
            waiting.exec()
        if reply.error() != QNetworkReply.NetworkError.NoError:
            raise UserError(
                tr(
                    "{host} cannot be reached: {reason}. Check the connection, QGIS's proxy "
                    "settings and the package index, then try again.",
                    host=host_of(address),
                    reason=re.sub(r"//\S*@", "//", reply.errorString()),
                )
            )
        return bytes(reply.readAll()), reply.url().toString()
    finally:
        reply.abort()
        reply.deleteLater()


def network_variables(addresses: list[str], folder: Path) -> dict[str, str]:
    """Tell a child QGIS's way to these addresses. Its certificates are written into `folder`."""
    certificates = folder / "certificates.pem"
    certificates.write_bytes(bytes(QgsApplication.authManager().trustedCaCertsPemText()))
    variables = {"SSL_CERT_FILE": str(certificates)}
    proxies = {host_of(address): _proxy_for(address) for address in addresses}
    proxy = next(filter(None, proxies.values()), None)
    if proxy:
        direct = ",".join(host for host, own in proxies.items() if not own)
        variables |= {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": direct}
    return variables


def _proxy_for(address: str) -> str | None:
    factory, kinds = QgsNetworkAccessManager.instance().proxyFactory(), QNetworkProxy.ProxyType
    proxy = factory.queryProxy(QNetworkProxyQuery(QUrl(address)))[0]
    if not proxy.hostName() or proxy.type() == kinds.NoProxy:
        return None
    url = QUrl()
    url.setScheme("socks5h" if proxy.type() == kinds.Socks5Proxy else "http")
    url.setHost(proxy.hostName())
    url.setPort(proxy.port())
    if proxy.user():
        url.setUserName(proxy.user())
        url.setPassword(proxy.password())
    return bytes(url.toEncoded()).decode()
