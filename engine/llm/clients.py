"""A LangChain chat model for one request. Each provider's package is imported when needed."""

import os
import ssl
from functools import cache
from typing import Any

import httpx2
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable
from pydantic import SecretStr

from .shaping import strict_schema
from .wire import Address, Dialect, Request

Chat = Runnable[LanguageModelInput, AIMessage]

# The real key is added by the HTTP client. No SDK object holds it, so none can cache or print
# it, and none goes looking for another in the environment.
_NO_KEY = SecretStr("unset")
_SAMPLING_TEMPERATURE = 0.7


def api_root(address: Address) -> str:
    suffixes = {"azure": "/openai/v1", "google": "/v1beta", "anthropic": "/v1"}
    return address.url + suffixes.get(address.provider, "")


def certificates() -> ssl.SSLContext:
    """Loading them takes longer than all the rest of a call's set-up, so it is done once."""
    return _certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _certificates(*_variables: str | None) -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def chat_model(
    address: Address, request: Request, dialect: Dialect, http: httpx2.AsyncClient
) -> Chat:
    """The clients' own retries are off, since ours are shown and can be cancelled."""
    schema = request.json_schema if dialect.native_schema else None
    if address.provider == "google":
        return _gemini(address, request, schema, http)
    if address.provider == "anthropic":
        return _anthropic(address, request, schema, http)
    return _openai(address, request, schema, dialect, http)


def _openai(
    address: Address,
    request: Request,
    schema: dict[str, Any] | None,
    dialect: Dialect,
    http: httpx2.AsyncClient,
) -> Chat:
    from langchain_openai import ChatOpenAI

    genuine = address.provider in ("openai", "azure")
    chat = ChatOpenAI(
        model=request.model,
        base_url=api_root(address),
        api_key=_NO_KEY,
        http_async_client=http,
        openai_proxy=None,
        http_socket_options=(),  # or it warns of lost proxies, in a client that is never used
        max_retries=0,
        stream_chunk_timeout=None,
        stream_usage=dialect.stream_usage,
        use_responses_api=None if genuine else False,
    )
    body: dict[str, Any] = {}
    if schema:
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": strict_schema(schema)},
        }
    options: dict[str, Any] = {}
    if request.tools:
        options["tools"] = [{"type": "function", "function": t.model_dump()} for t in request.tools]
    if chat._use_responses_api(options):  # for the models that only this API serves
        if request.tools:  # nothing is stored there, so its reasoning must travel with the turns
            options["include"] = ["reasoning.encrypted_content"]
        return chat.bind(**body, **options, max_completion_tokens=request.max_tokens, store=False)
    limit = "max_completion_tokens" if genuine != dialect.other_limit_name else "max_tokens"
    body[limit] = request.max_tokens
    if address.provider == "builtin":
        body["temperature"] = _SAMPLING_TEMPERATURE if request.attempt else 0
        body["seed"] = request.attempt
        body["id_slot"] = address.slot
        if request.grammar:
            body["grammar"] = request.grammar
    # Passed as options, the limit would be renamed, and a schema would bring in a parser that
    # loses refusals and the usage of cut-off replies.
    return chat.bind(**options, extra_body=body)


def _anthropic(
    address: Address, request: Request, schema: dict[str, Any] | None, http: httpx2.AsyncClient
) -> Chat:
    from anthropic import transform_schema
    from langchain_anthropic import ChatAnthropic

    output = schema and {"type": "json_schema", "schema": transform_schema(strict_schema(schema))}
    chat = ChatAnthropic(
        model=request.model,
        base_url=address.url,
        api_key=_NO_KEY,
        http_async_client=http,
        anthropic_proxy=None,
        max_retries=0,
        stream_chunk_timeout=None,
        max_tokens=request.max_tokens,
        output_config={"format": output} if output else None,
    )
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in request.tools
    ]
    return chat.bind(tools=tools) if tools else chat


def _gemini(
    address: Address, request: Request, schema: dict[str, Any] | None, http: httpx2.AsyncClient
) -> Chat:
    from google.genai import Client
    from google.genai.types import FunctionDeclaration, HttpOptions, Tool
    from langchain_google_genai import ChatGoogleGenerativeAI

    # For the clients that the SDK makes beside ours, and that are never used.
    unused = {"verify": certificates(), "ssl": certificates()}
    chat = ChatGoogleGenerativeAI(
        model=request.model,
        base_url=address.url,
        api_key=_NO_KEY,
        vertexai=False,
        use_interactions_api=False,
        max_retries=1,  # counts the first try
        max_output_tokens=request.max_tokens,
        temperature=None,
        client_args=unused,
    )
    # LangChain has no setting for the HTTP client.
    chat.client = Client(
        vertexai=False,
        api_key=_NO_KEY.get_secret_value(),
        http_options=HttpOptions(
            base_url=address.url,
            api_version="v1beta",
            httpx_async_client=http,
            client_args=unused,
            async_client_args=unused,
        ),
    )
    if request.tools:
        # As JSON Schema: LangChain's own translation loses part of it.
        declarations = [
            FunctionDeclaration(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=tool.parameters
                if tool.parameters.get("properties")
                else None,
            )
            for tool in request.tools
        ]
        return chat.bind(tools=[Tool(function_declarations=declarations)])
    if not schema:
        return chat
    return chat.bind(
        response_mime_type="application/json", response_json_schema=strict_schema(schema)
    )
