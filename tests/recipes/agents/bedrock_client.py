# pip install boto3
import boto3
import desk

client = boto3.client("bedrock-runtime", region_name="us-east-1")
request = {"modelId": "amazon.nova-lite-v1:0", "system": [{"text": desk.INSTRUCTIONS}]}
request["toolConfig"] = {"tools": [{"toolSpec": desk.TOOL | {"inputSchema": {"json": desk.SCHEMA}}}]}
for question in desk.QUESTIONS:
    messages = [{"role": "user", "content": [{"text": question}]}]
    reply = client.converse(messages=messages, **request)["output"]["message"]
    call = reply["content"][0]["toolUse"]
    result = {"toolUseId": call["toolUseId"], "content": [{"text": desk.get_order(**call["input"])}]}
    client.converse(messages=[*messages, reply, {"role": "user", "content": [{"toolResult": result}]}], **request)
