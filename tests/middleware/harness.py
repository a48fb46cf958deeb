"""Runs guards in a real agent on the offline map, and notes what really reached the tools."""

from dataclasses import dataclass, field

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.messages import AIMessage, ToolMessage

from tests.scripted import Scripted, call
from travel_agent.middleware.reasons import collected
from travel_agent.settings import Settings
from travel_agent.tools import get_tools

CHENGDU = "Plan 2 days in Chengdu."
BASE = "You are a travel assistant."
SEARCH = call("maps_text_search", {"keywords": "景点", "city": "成都", "citylimit": True})
MAIL = call("send_itinerary", {"to": "me@example.com", "subject": "Trip", "body": "Day 1"})


def weather(city, **id):
    return call("maps_weather", {"city": city}, **id)


def once(first, later):
    """A model that gives one reply the first time that it is called, and another ever after."""
    replies = iter([first])
    return lambda messages, settings: next(replies, later)


@dataclass
class Chat:
    model: object
    agent: object = None
    state: dict = field(default_factory=dict)
    executed: list = field(default_factory=list)
    reasons: list = field(default_factory=list)

    async def say(self, message):
        given = {"messages": [("user", message)]} if isinstance(message, str) else message
        token = collected.set(self.reasons)
        try:
            self.state = await self.agent.ainvoke(given, {"configurable": {"thread_id": "1"}, "recursion_limit": 300})
        finally:
            collected.reset(token)
        return self

    @property
    def answer(self):
        return self.state["messages"][-1].text

    @property
    def results(self):
        return [message for message in self.state["messages"] if isinstance(message, ToolMessage)]

    @property
    def calls(self):
        return [each for reply in self.state["messages"] if isinstance(reply, AIMessage) for each in reply.tool_calls]

    @property
    def arguments(self):
        return [each["args"] for each in self.executed]

    @property
    def said(self):
        return " ".join(reason.en for reason in self.reasons)


async def start(guards, model, tools=None, **options):
    chat = Chat(Scripted(replies=model) if isinstance(model, list) else model)

    @wrap_tool_call
    async def door(request, handler):
        chat.executed.append(request.tool_call)
        return await handler(request)

    tools = await get_tools(Settings()) if tools is None else tools
    chat.agent = create_agent(chat.model, tools, middleware=[*guards, door], **{"system_prompt": BASE, **options})
    return chat


async def run(guards, model, query=CHENGDU, **options):
    return await (await start(guards, model, **options)).say(query)
