"""Every option of curl 8.23, and what a replay does about it.

A name ends in `=` if it takes a value, and in `!` if it takes none and has no `--no-` form.
"""

_REPLAYED = """
    compressed cookie= cookie-jar= data= data-ascii= data-binary= data-raw= data-urlencode=
    dump-header= fail fail-early fail-with-body follow form= form-escape form-string= get globoff
    head header= include json= junk-session-cookies location location-trusted max-redirs= max-time=
    next! oauth2-bearer= out-null output= output-dir= path-as-is post301 post302 post303
    proto-default= range= referer= remote-name remote-name-all request= request-target= show-error
    show-headers silent upload-file= url= url-query= user= user-agent= verbose write-out=
"""
_ONLY_PRINTING = "dump-ca-embed! help! manual version"
_FOR_THE_CONNECTION = """
    alpn alt-svc= ca-native cacert= capath= cert= cert-status cert-type= ciphers= connect-timeout=
    connect-to= crlfile= curves= dns-interface= dns-ipv4-addr= dns-ipv6-addr= dns-servers=
    doh-cert-status doh-insecure doh-url= ech= engine= expect100-timeout= false-start
    happy-eyeballs-timeout-ms= haproxy-clientip= haproxy-protocol hsts= http0.9 http1.0! http1.1!
    http2! http2-prior-knowledge! http3! http3-only! ignore-content-length insecure interface=
    ip-tos= ipv4! ipv6! keepalive keepalive-cnt= keepalive-time= key= key-type= limit-rate=
    local-port= mptcp noproxy= parallel parallel-immediate parallel-max= parallel-max-host= pass=
    pinnedpubkey= proto= proto-redir= rate= resolve= retry= retry-all-errors retry-connrefused
    retry-delay= retry-max-time= sessionid sigalgs= speed-limit= speed-time= ssl-allow-beast
    ssl-auto-client-cert ssl-no-revoke ssl-revoke-best-effort ssl-sessions= tcp-fastopen
    tcp-nodelay tls-earlydata tls-max= tls13-ciphers= tlsv1! tlsv1.0! tlsv1.1! tlsv1.2! tlsv1.3!
    vlan-priority=
"""
_FOR_THE_TERMINAL_OR_DISK = """
    buffer create-dirs create-file-mode= disable progress-bar progress-meter remote-header-name
    remote-time remove-on-error styled-output trace-config= trace-ids trace-time xattr
"""
# Without one of the options that are refused below, these have nothing to act on.
_FOR_A_PROXY_OR_LOGIN = """
    basic delegation= httpsig-algo= httpsig-headers= httpsig-keyid= proxy-anyauth proxy-basic
    proxy-ca-native proxy-cacert= proxy-capath= proxy-cert= proxy-cert-type= proxy-ciphers=
    proxy-crlfile= proxy-digest proxy-header= proxy-http2 proxy-http3 proxy-insecure proxy-key=
    proxy-key-type= proxy-negotiate proxy-ntlm proxy-pass= proxy-pinnedpubkey= proxy-service-name=
    proxy-ssl-allow-beast proxy-ssl-auto-client-cert proxy-tls13-ciphers= proxy-tlsv1! proxy-user=
    proxytunnel service-name= socks5-basic socks5-gssapi socks5-gssapi-nec socks5-gssapi-service=
    suppress-connect-headers
"""
_FOR_OTHER_PROTOCOLS = """
    append compressed-ssh disable-eprt disable-epsv eprt epsv ftp-account= ftp-alternative-to-user=
    ftp-create-dirs ftp-method= ftp-pasv! ftp-port= ftp-pret ftp-skip-pasv-ip ftp-ssl ftp-ssl-ccc
    ftp-ssl-ccc-mode= ftp-ssl-control ftp-ssl-reqd hostpubmd5= hostpubsha256= ipfs-gateway=
    knownhosts= list-only login-options= mail-auth= mail-from= mail-rcpt= mail-rcpt-allowfails
    pubkey= quote= sasl-authzid= sasl-ir ssl ssl-reqd telnet-option= tftp-blksize= tftp-no-options
    upload-flags= use-ascii
"""
_RETIRED = """
    egd-file= krb= krb4= metalink npn ntlm-wb proxy-tlsauthtype= proxy-tlspassword= proxy-tlsuser=
    random-file= sslv2! sslv3! tlsauthtype= tlspassword= tlsuser=
"""
_REFUSED = {
    "negotiates a login with the server": "anyauth! digest negotiate ntlm",
    "signs the request": "aws-sigv4= httpsig-key=",
    "reads the reader's own logins": "netrc netrc-file= netrc-optional",
    "reads more options from a file": "config=",
    "uses curl's own variables": "variable=",
    "goes through a proxy": "preproxy= proxy= proxy1.0= socks4= socks4a= socks5= socks5-hostname=",
    "talks to a server that the URL does not name": "abstract-unix-socket= unix-socket=",
    "depends on an earlier download": (
        "clobber continue-at= etag-compare= etag-save= skip-existing time-cond="
    ),
    "changes how bytes are transferred": "crlf max-filesize= raw tr-encoding",
    "checks the URL": "disallow-username-in-url",
    "writes curl's own diagnostics": "libcurl= stderr= trace= trace-ascii=",
}
_LETTERS = """
    #progress-bar 0http1.0 1tlsv1 2sslv2 3sslv3 4ipv4 6ipv6 :next Auser-agent Buse-ascii
    Ccontinue-at Ddump-header Ecert Fform Gget Hheader Ihead Jremote-header-name Kconfig Llocation
    Mmanual Nbuffer Oremote-name Pftp-port Qquote Rremote-time Sshow-error Tupload-file Uproxy-user
    Vversion Xrequest Yspeed-limit Zparallel aappend bcookie ccookie-jar ddata ereferer ffail
    ggloboff hhelp ishow-headers jjunk-session-cookies kinsecure llist-only mmax-time nnetrc
    ooutput pproxytunnel qdisable rrange ssilent ttelnet-option uuser vverbose wwrite-out xproxy
    yspeed-time ztime-cond
"""


def _names(listing: str) -> list[str]:
    return listing.replace("=", "").replace("!", "").split()


_ALL = " ".join(
    [
        _REPLAYED,
        _ONLY_PRINTING,
        _FOR_THE_CONNECTION,
        _FOR_THE_TERMINAL_OR_DISK,
        _FOR_A_PROXY_OR_LOGIN,
        _FOR_OTHER_PROTOCOLS,
        _RETIRED,
        *_REFUSED.values(),
    ]
)
NAMES = frozenset(_names(_ALL))
WITH_VALUE = frozenset(each[:-1] for each in _ALL.split() if each[-1] == "=")
NEGATABLE = NAMES.intersection(_ALL.split())
BY_LETTER = {each[0]: each[1:] for each in _LETTERS.split()}
ONLY_PRINTING = frozenset(_names(_ONLY_PRINTING))
REFUSALS = {name: reason for reason, listing in _REFUSED.items() for name in _names(listing)}
