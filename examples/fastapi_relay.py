"""Relays a model's answer to an HTTP client as it is made.

uvicorn examples.fastapi_relay:app
curl -N localhost:8000/ask --json '{"model": "gpt-5", "prompt": "Hello"}'
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Body, Depends, FastAPI, Request
from fastapi.responses import JSONResponse, StreamingResponse

import respwire
from respwire_vendors.openai import AsyncClient


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, AsyncClient]]:
    async with AsyncClient() as client:
        yield {"client": client}


app = FastAPI(lifespan=lifespan)


async def answer(
    request: Request, model: Annotated[str, Body()], prompt: Annotated[str, Body()]
) -> AsyncIterator[AsyncIterator[str]]:
    """Opens the stream before our reply starts, so that a refused request still gets an error status.

    FastAPI leaves the block when the reply ends or its reader leaves, and that frees the upstream connection.
    """
    client: AsyncClient = request.state.client
    async with client.responses.stream(model=model, input=prompt) as stream:
        yield stream.text()


@app.post("/ask")
async def ask(pieces: Annotated[AsyncIterator[str], Depends(answer)]) -> StreamingResponse:
    return StreamingResponse(pieces, media_type="text/plain")


@app.exception_handler(respwire.Error)
async def upstream_failed(request: Request, error: respwire.Error) -> JSONResponse:
    return JSONResponse({"error": error.kind}, status_code=429 if error.kind == "rate_limit" else 502)
