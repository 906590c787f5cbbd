"""Asks the model about every run that it is given, with no queue and no database."""

import asyncio
from collections.abc import Iterable, Iterator
from itertools import islice

from analyzers import Diagnosis, Run
from analyzers.model import Question, left_unchecked, with_opinion
from analyzers.wording import count
from bot.config import Config, ModelAccess
from bot.review.model.client import Attempt, Model
from bot.review.model.questions import question_about

AT_ONCE = 4
ATTEMPTS = 3
LONGEST_WAIT = 30
GIVE_UP_AFTER = 8  # Runs in a row without any answer.


class Direct:
    def __init__(self, config: Config, access: ModelAccess) -> None:
        self._config = config
        self._model = Model(access, config.model_limits.timeout_seconds)
        self._unanswered = 0
        self.read = self.unchecked = self.tokens = 0
        self.trouble = ""

    def reading(self, diagnosed: Iterable[tuple[Run, Diagnosis]]) -> Iterator[Diagnosis]:
        """The same diagnoses in the same order, each with the model's opinion."""
        rest = iter(diagnosed)
        while batch := list(islice(rest, AT_ONCE)):
            yield from asyncio.run(self._read_all(batch))

    async def _read_all(self, batch: list[tuple[Run, Diagnosis]]) -> list[Diagnosis]:
        return await asyncio.gather(*(self._read(run, diagnosis) for run, diagnosis in batch))

    async def _read(self, run: Run, diagnosis: Diagnosis) -> Diagnosis:
        question = question_about(run, diagnosis, self._config)
        if not question:
            return diagnosis
        outcome = await self._ask(question)
        if outcome.opinion:
            self.read += 1
            return with_opinion(diagnosis, outcome.opinion)
        self.unchecked, self.trouble = self.unchecked + 1, outcome.trouble
        return left_unchecked(diagnosis, outcome.trouble)

    async def _ask(self, question: Question) -> Attempt:
        most = self._config.model_limits.daily_tokens
        if most is not None and self.tokens + question.tokens > most:
            return Attempt(trouble="`daily_tokens` is spent")
        self.tokens += question.tokens
        outcome = Attempt(trouble=self.trouble, is_silent=True)
        for attempt in range(ATTEMPTS if self._unanswered < GIVE_UP_AFTER else 0):
            await asyncio.sleep(min(outcome.wait or attempt / 2, LONGEST_WAIT))
            if not (outcome := await self._model.ask(question)).is_down:
                break
        self._unanswered = self._unanswered + 1 if outcome.is_down or outcome.is_silent else 0
        self.tokens += outcome.tokens - question.tokens
        return outcome

    def __str__(self) -> str:
        missed = f" It left {self.unchecked:,} not checked: {self.trouble}." if self.unchecked else ""
        return f"The model read {count(self.read, 'run')}, for {count(self.tokens, 'token')}.{missed}"
