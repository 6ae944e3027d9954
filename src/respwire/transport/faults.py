"""Turns the exceptions of sockets and HTTP libraries into ours."""

from collections.abc import Iterator

from respwire.errors import NetworkError


def network_error(what: str, cause: BaseException) -> NetworkError:
    """The error to raise from `cause`. A certificate that fails once will fail again, so that is not transient."""
    from ssl import SSLCertVerificationError

    untrusted = next((link for link in chain(cause) if isinstance(link, SSLCertVerificationError)), None)
    error = NetworkError(f"{what}: {str(untrusted or cause) or type(cause).__name__}")
    error.transient = untrusted is None
    return error


def proxy_refusal(status: int) -> NetworkError:
    """The error for a proxy that would not open a tunnel."""
    error = NetworkError(f"the proxy refused to connect to the server, with status {status}")
    error.transient = status >= 500 or status in (408, 429)
    return error


def withhold_secrets(error: BaseException, headers: dict[str, str]) -> None:
    """Blank each exception in the chain that quotes the request, as a parser does when a server echoes it."""
    # A short value is no key, and would match by chance.
    secrets = [word for value in headers.values() for word in value.split() if len(word) >= 8]
    for link in chain(error):
        if any(secret in f"{link} {link!r}" for secret in secrets):
            link.args = ("the details are withheld, since they quote the request's headers",)


def chain(error: BaseException | None) -> Iterator[BaseException]:
    """An exception, and those that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
