"""aiohttp under httpx, for `fast=True`."""

from __future__ import annotations

from typing import cast

import httpx
from aiohttp import ClientError
from httpx_aiohttp.transport import AiohttpResponseStream, AiohttpTransport


class FastTransport(AiohttpTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response = await super().handle_async_request(request)
        response.stream = _Body(cast("AiohttpResponseStream", response.stream)._aiohttp_response)
        return response


class _Body(AiohttpResponseStream):
    def __aiter__(self) -> _Body:
        return self

    async def __anext__(self) -> bytes:
        content = self._aiohttp_response.content
        try:
            chunk = await content.readany()
        except (ClientError, OSError):
            # aiohttp reports a drop ahead of the bytes that came before it, which can be the whole reply.
            if not (chunk := b"".join(content._buffer)):
                raise
            content._buffer.clear()
        if not chunk:
            raise StopAsyncIteration
        return chunk
