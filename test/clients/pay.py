"""Makes one payment, retries it the other way, and prints the revision in use and both outcomes."""

import asyncio
import json
import sys

from connection import connect


async def call(client, name, arguments):
    result = await client.call_tool(name, arguments)
    if result.is_error:
        raise RuntimeError(f"{name} failed: {result.structured_content}")
    return result.structured_content


async def pay_in_one_call(client, payment):
    terms = {name: payment["operation"][name] for name in ("to", "amount", "asset")}
    return await call(client, "pay", {**terms, "idempotencyKey": payment["idempotencyKey"], "waitSeconds": 45})


async def pay_in_two_calls(client, payment):
    preflight = (await call(client, "simulate_transaction", payment))["preflight"]
    approval = {name: preflight[name] for name in ("simulationId", "intentDigest")}
    return await call(client, "execute_transaction", {**approval, "waitSeconds": 45})


async def main(target, mode, payment):
    async with connect(target, mode) as client:
        outcomes = [await pay_in_one_call(client, payment), await pay_in_two_calls(client, payment)]
        return {"revision": client.protocol_version, "outcomes": outcomes}


json.dump(asyncio.run(main(**json.load(sys.stdin))), sys.stdout)
