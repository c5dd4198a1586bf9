import shutil
from pathlib import Path

from voirdire.calibrate.certificate import stored_certificates
from voirdire.judges.kinds import load_judge
from voirdire.testing import assert_certified


def test_a_ratings_certificate_and_a_fitted_threshold_still_open_the_gate(workspace):
    shutil.copytree(Path(__file__).parent / "v2" / "scaled", workspace.root, dirs_exist_ok=True)
    for judge in ("stars", "scorer"):
        assert_certified(judge, gold="made-up")
    [stars] = stored_certificates(workspace, judge="stars")
    assert (stars.on_scale.answers, round(stars.on_scale.score, 3)) == ([1, 2, 3], 0.977)
    assert load_judge("scorer", workspace).threshold == 0.375
