"""Make the results that version 1 stored count again.

It kept one digest of all the suite's checks and other judges, so a change to any of them hid every result.
"""

import sqlite3

from voirdire.encoding import digest
from voirdire.evaluate.question.answer import Answer
from voirdire.evaluate.question.scoring import Asking, QuestionScorer
from voirdire.judges.base import Context
from voirdire.llm.client import ModelClient
from voirdire.online.results import Results, Scorers
from voirdire.online.rules import Rules
from voirdire.verdicts import RESOLVED
from voirdire.workspace.database import transaction

_AT_ONCE = 1000


async def upgrade_results(database: sqlite3.Connection, rules: Rules) -> None:
    """Checks are free, so where the digest differs they are simply asked again."""
    suite, gate, results = rules.suite, rules.suite.questions[RESOLVED], Results(database)
    parts = (gate.checks, gate.advisory, suite.turn_judges, suite.diagnoses)
    unchanged = digest([[(judge.name, judge.fingerprint) for judge in part] for part in parts])
    checks, context = QuestionScorer(gate), Context(ModelClient(suite.workspace, dry_run=True))
    while names := database.execute("SELECT id FROM not_upgraded LIMIT ?", [_AT_ONCE]).fetchall():
        with transaction(database):
            for row in filter(None, (results.find(name) for (name,) in names)):
                result = row.result
                if result.suite != unchanged and result.whole:
                    again = Answer()
                    await checks.fill(
                        [again], Asking(results.conversation(row.id), context, {}), judges=False
                    )
                    result.scored.check, result.scored.check_errors = again.check, again.check_errors
                result.scorers = Scorers(
                    checks={RESOLVED: rules.scorers.checks[RESOLVED]},
                    judges={RESOLVED: result.seat} if result.seat else {},
                    ungated=rules.scorers.ungated if result.suite == unchanged else {},
                )
                results.rewrite(row)
            database.executemany("DELETE FROM not_upgraded WHERE id = ?", names)
