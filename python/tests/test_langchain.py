"""The real LangChain, against a scripted model."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver

import noloss
from noloss.langchain import CompactionMiddleware

RULE = "Refund to the original card only, never store credit."
QUESTION = "Which email should get the receipt?"


class Scripted(BaseChatModel):
    script: list = []
    requests: list = []

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        called = [call["id"] for it in messages for call in getattr(it, "tool_calls", [])]
        assert called == [it.tool_call_id for it in messages if isinstance(it, ToolMessage)]
        self.requests.append([message.text for message in messages])
        return ChatResult(generations=[ChatGeneration(message=self.script.pop(0))])


def look_up(order: int) -> str:
    """Gives an order's invoice."""
    return f"Order {order}: " + "a line of the invoice. " * 100


def call(tool, id, **args):
    return AIMessage("", tool_calls=[{"name": tool, "args": args, "id": id}])


def agent_of(model, checkpointer=None, **options):
    middleware = CompactionMiddleware(db="ledger.db", **options)
    return create_agent(model, [look_up], middleware=[middleware], checkpointer=checkpointer)


@pytest.mark.parametrize("is_async", [False, True])
def test_five_compactions_keep_the_rule_and_the_question_in_a_bounded_history(is_async):
    model = Scripted(script=[AIMessage(QUESTION)])
    agent = agent_of(model, InMemorySaver(), trigger=("messages", 10))

    def say(text):
        arguments = {"messages": [HumanMessage(text)]}, {"configurable": {"thread_id": "ticket"}}
        return asyncio.run(agent.ainvoke(*arguments)) if is_async else agent.invoke(*arguments)

    say(RULE)
    for turn in range(15):
        model.script += [call("look_up", f"c{turn}", order=turn), AIMessage("That one is fine.")]
        assert len(say(f"Check order {turn}.")["messages"]) <= 12

    requests = ["\n".join(request) for request in model.requests[1:]]
    assert all(RULE in it and QUESTION in it and len(it) < 16_000 for it in requests)
    assert len({request[0] for request in model.requests} - {RULE}) >= 5
    assert [it.by for it in noloss.Thread("ticket", db="ledger.db").search("order 7.")] == ["user"]


def test_one_long_turn_stays_bounded():
    calls = [call("look_up", f"c{order}", order=order) for order in range(60)]
    model = Scripted(script=[*calls, AIMessage("All are fine.")])
    agent = agent_of(model, trigger=("tokens", 8000))
    agent.invoke({"messages": [HumanMessage(RULE)]}, {"recursion_limit": 500})
    requests = ["\n".join(request) for request in model.requests]
    assert all(RULE in request and len(request) < 45_000 for request in requests)


def test_conversations_with_no_id_do_not_mix():
    model = Scripted(script=[AIMessage("Yes.") for _ in range(4)])
    agent = agent_of(model, trigger=("messages", 1))
    greeting = AIMessage("Welcome!")
    for name in ("Ada", "Grace"):
        state = agent.invoke({"messages": [greeting, HumanMessage(f"I am {name}.", id="1")]})
        agent.invoke({"messages": [*state["messages"], HumanMessage("Who am I?")]})
    assert "I am Grace." in model.requests[-1][0] and "Ada" not in model.requests[-1][0]


def test_a_conversation_with_no_id_keeps_its_notes():
    noted = call("noloss_note", "n", kind="work", text="Email it")
    script = [call("noloss_items", "i"), noted, AIMessage("Ok."), call("noloss_items", "j")]
    model = Scripted(script=[*script, AIMessage("Ok.")])
    agent = agent_of(model, tools=True)
    state = agent.invoke({"messages": [HumanMessage(RULE)]})
    agent.invoke({"messages": [*state["messages"], HumanMessage("What is open?")]})
    assert model.requests[1][-1] == "[]" and "Email it" in model.requests[-1][-1]


def test_an_agent_that_a_tool_runs_has_a_thread_of_its_own():
    inner = Scripted(script=[AIMessage("Found.")])

    def delegate(task: str) -> str:
        """Has another agent do a task."""
        agent = agent_of(inner, trigger=("messages", 1))
        return agent.invoke({"messages": [HumanMessage(task)]})["messages"][-1].text

    model = Scripted(script=[call("delegate", "d", task="Never refund."), AIMessage("Done.")])
    middleware = [CompactionMiddleware(db="ledger.db", trigger=("messages", 1))]
    agent = create_agent(model, [delegate], middleware=middleware, checkpointer=InMemorySaver())
    agent.invoke({"messages": [HumanMessage(RULE)]}, {"configurable": {"thread_id": "ticket"}})
    assert RULE not in "".join(inner.requests[-1])
    assert "user" not in [
        it.by for it in noloss.Thread("ticket", "ledger.db").search("Never refund.")
    ]


def test_an_agent_with_only_a_system_prompt_is_compacted():
    calls = [call("look_up", f"c{order}", order=order) for order in range(3)]
    model = Scripted(script=[*calls, AIMessage("All are fine.")])
    agent_of(model, trigger=("messages", 4)).invoke({"messages": []})
    assert model.requests[-1][0].startswith("[noloss seed")


def test_the_agents_tools_write_to_its_conversations_thread():
    model = Scripted(
        script=[call("noloss_note", "n", kind="work", text="Email it"), AIMessage("Ok.")]
    )
    config = {"configurable": {"thread_id": "ticket"}}
    agent_of(model, InMemorySaver(), tools=True).invoke({"messages": [HumanMessage(RULE)]}, config)
    [item] = noloss.Thread("ticket", db="ledger.db").items()
    assert (item.text, item.by) == ("Email it", "agent")


def test_compact_takes_and_gives_message_objects(thread):
    history = [
        SystemMessage("Be brief."),
        HumanMessage(RULE),
        AIMessage("Yes."),
        HumanMessage("So?"),
    ]
    prompt, seed, last = thread.compact(history)
    assert prompt is history[0] and last is history[-1]
    assert isinstance(seed, HumanMessage) and RULE in seed.text
