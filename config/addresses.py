"""Which network addresses the bridge may call on a config's or a trigger's word."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

Address = IPv4Address | IPv6Address

NAT64 = ip_network("64:ff9b::/96")
# Some versions of Python count these as global.
SPECIAL = tuple(
    map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20", "fec0::/10"))
)


def parse_address(text: str) -> Address:
    address = ip_address(text)
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


def is_permitted(address: Address, allowlist: Iterable[str]) -> bool:
    return _is_public(address) or any(address in ip_network(e, strict=False) for e in allowlist)


def suggested_allowlist(blocked: Iterable[Address]) -> list[str]:
    # A cloud machine's credentials are served at a link-local address.
    return [str(address) for address in blocked if not address.is_link_local]


def voice_advice(blocked: Iterable[Address]) -> str:
    entries = ", ".join(f'"{entry}"' for entry in suggested_allowlist(blocked))
    return entries and f"; if it is yours, set voice_transcription_url_allowlist = [{entries}]"


def check_voice_endpoint(url: str, allowlist: Iterable[str]) -> None:
    """As far as that needs no look-up. Raises ValueError."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("voice_transcription_base_url must be an http:// or https:// address")
    try:
        address = parse_address(parts.hostname)
    except ValueError:
        return
    if not is_permitted(address, allowlist):
        problem = f"{address} is blocked by the SSRF guard{voice_advice([address])}"
        raise ValueError(f"voice_transcription_base_url: {problem}")


def _is_public(address: Address) -> bool:
    if address in NAT64:
        return _is_public(IPv4Address(address.packed[-4:]))
    is_special = address.is_multicast or address.is_reserved or any(address in n for n in SPECIAL)
    return address.is_global and not is_special
