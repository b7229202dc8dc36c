"""The four model APIs that the clients use.

Each reads `(call id, text)` results out of a request, and streams a reply: a `Raw` call or a `Say`.
"""

import json

from support.rig.calls import Say


class AnthropicMessages:
    def iter_results(self, request):
        for message in request["messages"]:
            blocks = message["content"] if isinstance(message["content"], list) else []
            for block in blocks:
                if block["type"] == "tool_result":
                    yield block["tool_use_id"], _extract_text(block.get("content"))

    def build_events(self, request_number, call_id, reply):
        if isinstance(reply, Say):
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": reply.text}
            stop_reason = "end_turn"
        else:
            block = {"type": "tool_use", "id": call_id, "name": reply.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.args)}
            stop_reason = "tool_use"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "id": f"msg_{request_number}",
            "type": "message",
            "role": "assistant",
            "model": "fake",
            "content": [],
            "usage": usage,
        }
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
            {"type": "message_stop"},
        ]


class OpenAIResponses:
    def iter_results(self, request):
        for item in request["input"]:
            if item.get("type") in ("function_call_output", "custom_tool_call_output"):
                yield item["call_id"], _extract_text(item["output"])

    def build_events(self, request_number, call_id, reply):
        item = {
            "id": f"item_{request_number}",
            "status": "completed",
            **self._build_item(call_id, reply),
        }
        response = {
            "id": f"resp_{request_number}",
            "object": "response",
            "model": "fake",
            "created_at": 0,
        }
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        completed = {**response, "status": "completed", "output": [item], "usage": usage}
        return [
            {"type": "response.created", "response": {**response, "output": []}},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": completed},
        ]

    def _build_item(self, call_id, reply):
        if isinstance(reply, Say):
            text = {"type": "output_text", "text": reply.text, "annotations": []}
            return {"type": "message", "role": "assistant", "content": [text]}
        item = {"call_id": call_id, "name": reply.name}
        if reply.namespace:
            item["namespace"] = reply.namespace
        if isinstance(reply.args, str):
            return {**item, "type": "custom_tool_call", "input": reply.args}
        return {**item, "type": "function_call", "arguments": json.dumps(reply.args)}


class OpenAIChat:
    def iter_results(self, request):
        for message in request["messages"]:
            if message["role"] == "tool":
                yield message["tool_call_id"], _extract_text(message["content"])

    def build_events(self, request_number, call_id, reply):
        if isinstance(reply, Say):
            delta = {"role": "assistant", "content": reply.text}
            finish_reason = "stop"
        else:
            function = {"name": reply.name, "arguments": json.dumps(reply.args)}
            call = {"index": 0, "id": call_id, "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [call]}
            finish_reason = "tool_calls"
        chunk = {
            "id": f"chat_{request_number}",
            "object": "chat.completion.chunk",
            "created": 0,
            "model": "fake",
        }
        final_choice = {"index": 0, "delta": {}, "finish_reason": finish_reason}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return [
            {**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
            {**chunk, "choices": [final_choice], "usage": usage},
            "[DONE]",
        ]


class GeminiContent:
    def iter_results(self, request):
        for content in request["contents"]:
            for part in content["parts"]:
                if response := part.get("functionResponse"):
                    yield response.get("id", ""), "\n".join(map(str, response["response"].values()))

    def build_events(self, request_number, call_id, reply):
        if isinstance(reply, Say):
            part = {"text": reply.text}
        else:
            part = {"functionCall": {"id": call_id, "name": reply.name, "args": reply.args}}
        content = {"role": "model", "parts": [part]}
        candidate = {"index": 0, "content": content, "finishReason": "STOP"}
        usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
        return [{"candidates": [candidate], "usageMetadata": usage}]


_APIS_BY_PATH_SUFFIX = {
    "/messages": AnthropicMessages(),
    "/responses": OpenAIResponses(),
    "/chat/completions": OpenAIChat(),
    ":streamGenerateContent": GeminiContent(),
    ":generateContent": GeminiContent(),
}


def find_api(path):
    return next(
        (api for suffix, api in _APIS_BY_PATH_SUFFIX.items() if path.endswith(suffix)), None
    )


def _extract_text(content):
    if isinstance(content, list):
        return "\n".join(map(_extract_text, content))
    if isinstance(content, dict):
        return content["text"] if "text" in content else json.dumps(content)
    return content or ""
