"""Has one vendor's SDK take a server's tools by its own MCP support, and offer them to the model at `endpoint`."""

import asyncio
import json
import sys

from connection import connect

KEY = "not-a-key"


async def google(target, endpoint):
    from google import genai

    sdk = genai.Client(vertexai=False, api_key=KEY, http_options={"base_url": endpoint})
    async with connect(target, "auto") as client:
        config = {"tools": [client.session]}
        reply = await sdk.aio.models.generate_content(model="model", contents="Hello", config=config)
    return reply.text


async def openai(target, endpoint, strict=False):
    from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
    from agents.mcp import MCPServerStreamableHttp
    from openai import AsyncOpenAI

    # Traces would go to OpenAI itself, whatever the endpoint.
    set_tracing_disabled(True)
    model = OpenAIChatCompletionsModel("model", AsyncOpenAI(api_key=KEY, base_url=endpoint))
    params = {"url": target["url"], "headers": {"authorization": f"Bearer {target['token']}"}}
    async with MCPServerStreamableHttp(params, client_session_timeout_seconds=60) as server:
        config = {"convert_schemas_to_strict": strict}
        agent = Agent(name="agent", model=model, mcp_servers=[server], mcp_config=config)
        return (await Runner.run(agent, "Hello")).final_output


async def openai_strict(target, endpoint):
    return await openai(target, endpoint, strict=True)


async def anthropic(target, endpoint):
    from anthropic import AsyncAnthropic
    from anthropic.lib.tools.mcp import async_mcp_tool

    sdk = AsyncAnthropic(api_key=KEY, base_url=endpoint)
    async with connect(target, "auto") as client:
        tools = [async_mcp_tool(tool, client.session) for tool in (await client.list_tools()).tools]
        messages = [{"role": "user", "content": "Hello"}]
        runner = sdk.beta.messages.tool_runner(model="model", max_tokens=16, messages=messages, tools=tools)
        return (await runner.until_done()).content[0].text


VENDORS = {offer.__name__: offer for offer in (google, openai, openai_strict, anthropic)}

given = json.load(sys.stdin)
json.dump(asyncio.run(VENDORS[given["vendor"]](given["target"], given["endpoint"])), sys.stdout)
