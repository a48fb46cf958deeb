"""Allow a few rounds of tool calls for each user message, then make the model answer."""

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from pydantic import Field

from travel_agent.middleware.conversation import rounds_of
from travel_agent.middleware.edits import is_final, refuse, reply_of
from travel_agent.middleware.guard import CallModel, CallTool, ToolResult, guard
from travel_agent.middleware.last_call import insist, told_to_answer
from travel_agent.middleware.reasons import because
from travel_agent.text import Text

SPENT = Text(
    "Not run: the tool budget is spent. Answer from the results so far.", "未执行：工具预算已用完，请根据已有结果作答。"
)


@guard
class track_tool_budget(AgentMiddleware):
    rounds: int = Field(default=2, ge=1, le=20)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: CallTool) -> ToolResult:
        if len(rounds_of(request.state)) > self.rounds:
            return refuse(request, self.name, SPENT)
        return await handler(request)

    async def awrap_model_call(self, request: ModelRequest, handler: CallModel) -> ModelResponse:
        # Errors alone never stop a stubborn model: it just calls again.
        used = len(rounds_of(request.state))
        if used < self.rounds:
            return await handler(request)
        because(
            f"The tool budget is spent ({self.rounds}/{self.rounds} rounds), so the model must answer.",
            f"{self.rounds} 轮工具预算已用完，要求模型作答。",
        )
        if used > self.rounds:
            return await insist(request, handler, self.name)
        response = await handler(told_to_answer(request))
        reply = reply_of(response)
        if reply.tool_calls or is_final(reply):
            return response
        return await insist(request, handler, self.name, reply)
