from typing import ClassVar

import pytest

import voirdire
from support.rated import traffic, write_judge
from voirdire.scales import kinds
from voirdire.scales.base import Scale


class Grades(Scale, frozen=True):
    floor: ClassVar[float] = 0.7
    default_question: ClassVar[str] = "grade"
    written: ClassVar[str] = "grades"
    values: ClassVar[tuple[str, ...]] = tuple("FDCBA")
    worth: ClassVar[tuple[float, ...]] = (0, 1, 2, 3, 4)
    expected: ClassVar[str] = "a letter from A to F"

    @classmethod
    def read(cls, written):
        return cls() if written == "grades" else None

    def parse(self, cell):
        return cell.upper() if cell.upper() in self.values else None


@pytest.mark.slow
def test_a_scale_takes_one_class_and_one_line(monkeypatch, cli, write):
    monkeypatch.setattr(kinds, "KINDS", [*kinds.KINDS, f"{__name__}:Grades"])
    conversations = traffic(100)
    rows = [f"{each.id},{'fdcba'[each.metadata['helpful'] - 1]}" for each in conversations]
    labels = write("grades.csv", "\n".join(["id,label", *rows]))
    voirdire.import_gold(labels, name="mine", scale="grades", logs=conversations)
    write_judge(write, "j", "grade", "'FDCBA'[facts(conversation)['truth']['helpful'] - 1]")
    assert "j: certified" in cli("certify", "j", "--gold", "mine").text
    write("evaluate/s.yaml", "questions: {grade: {gold: mine, judges: [j]}}")
    found = voirdire.run(conversations, suite="s").questions["grade"].on_scale.mean.raw
    assert found.value == sum(each.metadata["helpful"] - 1 for each in conversations) / 100
