"""How the roles speak to each other. Each message is an event in the journal.

A question is answered by one call, made for the role that was asked, so nobody ever waits for
another's task. What is told is delivered once the tasks in hand have ended, so that no prompt
depends on who was quicker.
"""

import re
from dataclasses import dataclass, field

from ...llm import ToolCall
from ...stacks.webapp.names import NamedApp
from ..prompts import briefing
from ..tasks import Crew, Note
from ..tools import Observation
from ..tools.catalogue import arguments_of
from ..tools.observation import Mistake
from ..wording import line

TOOLS = ("ask", "tell", "broadcast")
QA = "qa"
_BUILDERS = ("database", "backend", "frontend")
_ANSWERING = ("product", QA, "design", *_BUILDERS)
_MOST_MESSAGES = 6
_ANSWER_TOKENS = 600


@dataclass
class TeamDesk:
    sender: str
    brief: str
    app: NamedApp
    crew: Crew
    disputable: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
    """Those that its role is to mend."""
    notes: list[Note] = field(default_factory=list)
    sent: int = 0

    def use(self, call: ToolCall) -> Observation | None:
        if call.name not in (*TOOLS, "dispute"):
            return None
        try:
            given = arguments_of(call)
            if call.name == "dispute":
                return self._dispute(given["test"], line(given["reason"]))
            if self.sent >= _MOST_MESSAGES:
                raise Mistake("That is enough messages. Decide by the design, and go on.")
            self.sent += 1
            if call.name == "ask":
                return self._ask(self._role(given["role"], _ANSWERING), line(given["question"]))
            return self._tell(given.get("role"), line(given["text"]))
        except Mistake as mistake:
            return Observation(text=str(mistake), failed=True)

    def has_passed_on_all(self) -> bool:
        disputed = [note.test for note in self.notes if note.test]
        left = [said for said in self.findings if not any(test in said for test in disputed)]
        return bool(self.findings) and len(left) <= len(self.notes) - len(disputed)

    def _role(self, name: str, known: tuple[str, ...]) -> str:
        role = re.sub(r"[^a-z]", "", name.lower().rpartition("/")[2])
        if role not in known or role == self.sender:
            others = ", ".join(other for other in known if other != self.sender)
            raise Mistake(f"Name one of these roles: {others}.")
        return role

    def _ask(self, role: str, question: str) -> Observation:
        self._journal("ask", self.sender, role, question)
        design = self.app.blueprint.model_dump_json(exclude_defaults=True)
        context = {"role": role, "sender": self.sender, "brief": self.brief, "design": design}
        answer = self.crew.model.ask(
            briefing("team/answer", question=question, **context),
            purpose=f"Answering a question for {role}",
            max_tokens=_ANSWER_TOKENS,
        )
        answer = line(answer, 4 * _ANSWER_TOKENS)
        self._journal("answer", role, self.sender, answer)
        if role in _BUILDERS:
            text = f"I asked “{question}”. The answer given for you, which I rely on: {answer}"
            self.notes.append(Note(sender=self.sender, to=role, text=text))
        return Observation(text=answer)

    def _tell(self, name: str | None, text: str) -> Observation:
        everyone = [role for role in (*_BUILDERS, QA) if role != self.sender]
        roles = everyone if name is None else [self._role(name, (*_BUILDERS, QA))]
        sort, to = ("broadcast", "everyone") if name is None else ("tell", roles[0])
        self._journal(sort, self.sender, to, text)
        self.notes += [Note(sender=self.sender, to=role, text=text) for role in roles]
        return Observation(text="It will be passed on.")

    def _dispute(self, name: str, reason: str) -> Observation:
        test = name.rpartition("::")[2].partition("[")[0].strip()
        if test not in self.disputable:
            raise Mistake(f"Only these tests can be disputed: {', '.join(self.disputable)}.")
        self._journal("tell", self.sender, QA, f"I dispute {test}. {reason}")
        self.notes.append(Note(sender=self.sender, to=QA, text=reason, test=test))
        return Observation(text="QA will rule on it. Mend any other findings now.")

    def _journal(self, sort: str, sender: str, to: str, text: str) -> None:
        self.crew.notify("message", f"{sender} → {to}: {text}", sender=sender, to=to, sort=sort)
