"""Are the answers that changed on being asked again a judge's own noise, or a change of the judge?"""

from dataclasses import dataclass

from scipy.special import bdtr

from voirdire.stats.bounds import Proportion
from voirdire.stats.significance import fall_p_value

_SHARE_NEVER_TO_MISS = 0.2
_MISS_AT_A_LOOK = 0.012  # Twenty unchanged answers just reach it.
_MISS_AT_THE_END = 0.01
_FALSE_ALARM = 0.01


@dataclass
class Changes:
    """Each answer that changed is asked for a third time.

    Under noise the first two answers are exchangeable, so the third sides with each equally often.
    """

    asked: int = 0
    changed: int = 0
    lasting: int = 0
    """The third answer was the second's."""
    reverted: int = 0
    """The third answer was the first's."""

    def early_decision(self) -> bool | None:
        """Whether the judge has changed, or None while more answers are needed."""
        if bdtr(self.reverted, self.lasting + self.reverted, 0.5) <= _FALSE_ALARM:
            return True
        is_quiet = self.lasting <= self.reverted and self._chance_of_so_few() <= _MISS_AT_A_LOOK
        return False if is_quiet or not self.changed else None

    def final_decision(self, noise: Proportion | None) -> bool:
        """`noise` is the share of answers that changed on the day of certifying, if that was measured."""
        if noise is None:
            return self._chance_of_so_few() > _MISS_AT_THE_END
        return fall_p_value((self.changed, self.asked), (int(noise.successes), noise.count)) <= _FALSE_ALARM

    def _chance_of_so_few(self) -> float:
        return float(bdtr(self.changed, self.asked, _SHARE_NEVER_TO_MISS))
