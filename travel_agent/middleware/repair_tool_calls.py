"""Mend the model's tool calls before they enter the history; where that would be a guess, send it an error."""

from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, ToolCall
from langchain_core.messages.tool import tool_call
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field

from travel_agent.middleware.arguments import Unclear, mend_arguments, mend_name
from travel_agent.middleware.conversation import round_note, rounds_of
from travel_agent.middleware.edits import corrected, is_final, refuse, reply_of, with_calls, with_metadata, with_reply
from travel_agent.middleware.guard import CallModel, CallTool, ToolResult, guard
from travel_agent.middleware.last_call import insist
from travel_agent.middleware.reasons import because
from travel_agent.text import Text

PARTS = {"name": Text("name", "工具名"), "args": Text("arguments", "参数"), "id": Text("id", "编号")}


@guard
class repair_tool_calls(AgentMiddleware):
    retries: int = Field(default=2, ge=0, le=10)

    async def awrap_model_call(self, request: ModelRequest, handler: CallModel) -> ModelResponse:
        failures = sum("unclear_calls" in reply.response_metadata for reply in rounds_of(request.state))
        if failures > self.retries:
            because("The calls stay unclear, so the model must answer now.", "调用始终含义不明，要求模型直接作答。")
            return await insist(request, handler, self.name)

        response = await handler(request)
        reply = reply_of(response)
        if is_final(reply) or len(response.result) > 1:  # structured output arrives with its result
            return response
        if not reply.tool_calls and not reply.invalid_tool_calls:
            # Ollama turns a call that it cannot parse into an empty reply.
            because(
                "The reply was empty or copied tool markup, so the model must answer now.",
                "回复是空的或照抄了工具标记，要求模型直接作答。",
            )
            return await insist(request, handler, self.name, reply)
        calls, unclear = mend(reply, request)
        if calls == reply.tool_calls and not unclear:
            return response
        reply = with_calls(reply, calls)
        if unclear:
            return with_reply(response, with_metadata(reply, unclear_calls=unclear))
        return with_reply(response, corrected(reply, self.name))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: CallTool) -> ToolResult:
        unclear = round_note(request.state, "unclear_calls") or {}
        if why := unclear.get(request.tool_call["id"]):
            return refuse(request, self.name, Text(*why))
        return await handler(request)


def mend(reply: AIMessage, request: ModelRequest) -> tuple[list[ToolCall], dict[str, list[str]]]:
    """Every call in valid form, and by id the error for each that must not run."""
    tools = {tool.name: tool for tool in request.tools if isinstance(tool, BaseTool)}
    taken = {call["id"] for m in request.messages if isinstance(m, AIMessage) for call in m.tool_calls}
    asked: list[Any] = [*reply.tool_calls, *reply.invalid_tool_calls]
    calls, unclear = [], {}
    for index, call in enumerate(asked):
        if call["id"] and call in asked[:index]:
            because(f"Dropped a second copy of {call['name']}.", f"去掉了重复的 {call['name']} 调用。")
            continue
        id = call["id"] or f"call_{len(request.messages)}"
        while id in taken:
            id += f"_{index}"
        taken.add(id)
        name, args = call["name"] or "unnamed", call["args"] if isinstance(call["args"], dict) else {}
        try:
            # Only the last call can be cut, but LangChain keeps the unreadable ones in a list of their own.
            if cut_short(reply) and index >= len(reply.tool_calls) - 1:
                raise Unclear("The call was cut short. Send it again, shorter.", "调用被截断了，请精简后重发。")
            name = mend_name(name, tools)
            args = mend_arguments(call["args"], convert_to_openai_tool(tools[name])["function"]["parameters"])
        except Unclear as error:
            unclear[id] = [f"Not run. {error.text.en}", f"未执行。{error.text.zh}"]
            because(f"Could not mend {name}. {error.text.en}", f"无法修复 {name}。{error.text.zh}")
        else:
            for key, value in {"name": name, "args": args, "id": id}.items():
                if call[key] != value:
                    because(
                        f"Mended the {PARTS[key].en} of a call to {name}.", f"修复了 {name} 调用的{PARTS[key].zh}。"
                    )
        calls.append(tool_call(name=name, args=args, id=id))
    return calls, unclear


def cut_short(reply: AIMessage) -> bool:
    """Cut-off arguments parse as valid ("Bei"), so only the way the reply ended can tell."""
    told = reply.response_metadata
    ending = told.get("finish_reason") or told.get("stop_reason") or told.get("status")
    stream_just_stopped = not ending and told.get("model_provider") == "openai"
    return stream_just_stopped or ending in ("length", "max_tokens", "incomplete", "content_filter")
