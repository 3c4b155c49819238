"""A set of questions, answered one after another."""

from dataclasses import dataclass, field

from actors.runner.engines.events import Question


@dataclass
class Questionnaire:
    questions: tuple[Question, ...]
    answers: list[tuple[str, ...]] = field(default_factory=list)
    ticked: set[int] = field(default_factory=set)  # in a question that takes several choices

    @property
    def number(self) -> int:
        return len(self.answers)

    @property
    def is_complete(self) -> bool:
        return self.number == len(self.questions)

    @property
    def current(self) -> Question:
        return self.questions[self.number]

    def tap(self, choice: str) -> str:
        """`choice` is `question.option`, so that a late tap cannot answer the next question."""
        number, _, option = choice.partition(".")
        if number != str(self.number):
            return "Already answered"
        if option == "other":
            return "Type your answer as a message"
        if option == "done":
            return self._answer() if self.ticked else "Choose at least one, or type an answer"
        if not option.isdecimal() or int(option) >= len(self.current.choices):
            return "No such choice"
        self.ticked ^= {int(option)}
        return "" if self.current.is_multiple else self._answer()

    def type(self, words: str) -> None:
        self._answer(words)

    def _answer(self, *typed: str) -> str:
        labels = (self.current.choices[index].label for index in sorted(self.ticked))
        self.answers.append((*labels, *typed))
        self.ticked = set()
        return ", ".join(self.answers[-1])
