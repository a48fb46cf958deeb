"""The changes that several guards make. Each returns a copy: editing in place would rewrite history."""

import json
import re
from dataclasses import replace
from functools import reduce
from typing import Any, TypeVar

from langchain.agents.middleware import ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.messages.ai import add_usage

from travel_agent.middleware.conversation import user_language
from travel_agent.middleware.reasons import because
from travel_agent.text import Text

M = TypeVar("M", bound=BaseMessage)
CALL_BLOCKS = ("tool_call", "tool_call_chunk", "invalid_tool_call", "tool_use", "function_call")
# A small model may copy the tags in which its chat template wraps calls and results.
TOOL_MARKUP = re.compile(r"<(tool_call|tool_response)>.*?(?:</\1>|\Z)", re.DOTALL)


def reply_of(response: ModelResponse) -> AIMessage:
    return next(message for message in response.result if isinstance(message, AIMessage))


def with_reply(response: ModelResponse, reply: AIMessage) -> ModelResponse:
    old = reply_of(response)
    return replace(response, result=[reply if message is old else message for message in response.result])


def prose(text: str) -> str:
    return TOOL_MARKUP.sub("", text).strip()


def is_answer(message: BaseMessage) -> bool:
    if not isinstance(message, AIMessage):
        return False
    return bool(prose(message.text)) and not message.tool_calls and not message.invalid_tool_calls


def is_echo(text: str) -> bool:
    """Whether markup opens a line. Any words after it rest on results that the model copied or made up."""
    return any(TOOL_MARKUP.match(line.lstrip()) for line in text.splitlines())


def is_final(reply: AIMessage) -> bool:
    return is_answer(reply) and not is_echo(reply.text)


def with_metadata(message: M, **metadata: Any) -> M:
    return message.model_copy(update={"response_metadata": {**message.response_metadata, **metadata}})


def corrected(message: M, by: str) -> M:
    """Record on a message that a guard corrected it, for `summarize_run` to count."""
    return with_metadata(message, corrected_by=[*message.response_metadata.get("corrected_by", []), by])


def appended(message: M, text: str) -> M:
    text = f"\n\n{text}" if message.content else text
    if isinstance(message.content, str):
        return message.model_copy(update={"content": message.content + text})
    return message.model_copy(update={"content": [*message.content, {"type": "text", "text": text}]})


def instructed(request: ModelRequest, text: str) -> ModelRequest:
    return request.override(system_message=appended(request.system_message or SystemMessage(""), text))


def charged(reply: AIMessage, *others: AIMessage) -> AIMessage:
    """Add the usage of model calls that never enter the history."""
    usages = [message.usage_metadata for message in (reply, *others)]
    return reply.model_copy(update={"usage_metadata": reduce(add_usage, usages) if all(usages) else None})


def with_calls(reply: AIMessage, calls: list[ToolCall]) -> AIMessage:
    """Replace a reply's calls, also in the raw copies that some clients send back instead."""
    extra = dict(reply.additional_kwargs)
    if extra.pop("tool_calls", None) and calls:
        extra["tool_calls"] = [
            {"id": c["id"], "type": "function", "function": {"name": c["name"], "arguments": json.dumps(c["args"])}}
            for c in calls
        ]
    content = reply.content
    if isinstance(content, list):
        content = [block for block in content if isinstance(block, str) or block.get("type") not in CALL_BLOCKS]
    return reply.model_copy(
        update={"tool_calls": calls, "invalid_tool_calls": [], "additional_kwargs": extra, "content": content}
    )


def refuse(request: ToolCallRequest, by: str, why: Text) -> ToolMessage:
    """Answer a call with an error instead of running it. The model reads the same reason as the user."""
    because(why.en, why.zh)
    call = request.tool_call
    text = why[user_language(request.state)]
    return corrected(ToolMessage(text, tool_call_id=call["id"] or "", name=call["name"], status="error"), by)
