"""Fit a judge to the dev split of a gold set."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec import Struct

from voirdire.calibrate.counting import group_table
from voirdire.calibrate.exposure import named_in_look
from voirdire.calibrate.measuring import Judged, conversation_of, has_transcripts
from voirdire.calibrate.record import Record
from voirdire.calibrate.selective import at_threshold
from voirdire.errors import InputError
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.model import GoldSet
from voirdire.improve.authoring import Author, selection_of
from voirdire.judges.trained import Weights, terms_of, verdict_at
from voirdire.stats.classification import ClassMetrics, class_metrics
from voirdire.workspace import Workspace, WorkspaceLike

_FOLDS = 5
_INVERSE_PENALTIES = (1, 10, 100)
_MOST_TERMS = 50_000


class Training(Struct, frozen=True):
    judge: str
    gold: str
    question: str
    labels: int
    terms: int
    min_confidence: float
    abstained: int
    cross_validated: ClassMetrics
    """On dev, each item judged by a fit that never saw its group. Only `certify` opens the gate."""
    path: Path


@dataclass(frozen=True)
class Fit:
    weights: Weights
    held_out: list[Judged]
    """Each decided dev label, with the verdict of a fit that never saw its group."""


def train(
    name: str,
    *,
    gold: str,
    question: str | None = None,
    abstain_share: float = 0,
    workspace: WorkspaceLike = None,
) -> Training:
    """Write the judge `name`, fitted on dev. It abstains on about the `abstain_share` it is least sure of."""
    if not 0 <= abstain_share < 1:
        cause = f"the share to abstain on is from 0 to under 1, and this is {abstain_share:g}."
        raise InputError(cause, "For 10%, write 0.1.")
    author = Author(Workspace.at(workspace), "train")
    author.check(name)
    labelled = load_gold(gold, workspace=workspace)
    question = labelled.question_named(question)
    fitted = fit(labelled, question)
    _note_use_of_dev(labelled, question, fitted, Workspace.at(workspace))
    confidences = [each.verdict.confidence or 0 for each in fitted.held_out]
    threshold = math.floor(np.quantile(confidences, abstain_share) * 1e4) / 1e4 if abstain_share else 0
    judged = at_threshold(threshold, fitted.held_out)
    return Training(
        judge=name,
        gold=labelled.name,
        question=question,
        labels=len(judged),
        terms=len(fitted.weights.terms),
        min_confidence=threshold,
        abstained=sum(not each.verdict.answered for each in judged),
        cross_validated=class_metrics(group_table(judged, labelled.questions[question].certified_class)),
        path=define_trained(author, name, fitted.weights, min_confidence=threshold),
    )


def _note_use_of_dev(gold: GoldSet, question: str, fitted: Fit, workspace: Workspace) -> None:
    """A pool that holds these conversations then knows them as a whole split, and leaves them out."""
    record = Record(workspace, gold.name, question)
    with record.held():
        items = named_in_look(each.label.item for each in fitted.held_out)
        record.add(record.new_look("dev", {}, {}, purpose="train", **items))


def define_trained(author: Author, name: str, weights: Weights, *, min_confidence: float = 0) -> Path:
    definition = {
        "kind": "trained",
        "question": weights.question,
        "description": f"Fitted on the dev split of '{weights.fitted_on.gold}'.",
        "weights": author.store(f"{name}.weights.json", weights),
    }
    return author.define(
        name, {**definition, **({"min_confidence": min_confidence} if min_confidence else {})}
    )


def fit(gold: GoldSet, question: str) -> Fit:
    """TF-IDF and logistic regression, with the penalty that gives the least cross-validated log loss."""
    _check_trainable(gold, question)
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

    labels = [label for label in gold.labels(question, "dev") if label.answer]
    passes = np.array([label.answer == "pass" for label in labels])
    # The vocabulary is learned without the labels, so the folds may share it.
    vectorizer = TfidfVectorizer(analyzer=terms_of, min_df=2, max_features=_MOST_TERMS)
    try:
        features = vectorizer.fit_transform(conversation_of(label.item) for label in labels)
    except ValueError as error:
        cause = f"no two dev transcripts of '{gold.name}' have a word in common."
        raise InputError(cause, "Check that the logs were read whole, with: voirdire read LOGS") from error
    splitter = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=0)
    folds = list(splitter.split(features, passes, [label.item.group for label in labels]))
    # Weighting every item by c is the same as C=c, a parameter that scikit-learn 1.10 renames.
    models = [
        LogisticRegression(class_weight={False: c, True: c}, tol=1e-7, max_iter=2000)
        for c in _INVERSE_PENALTIES
    ]
    held_out = [
        cross_val_predict(m, features, passes, cv=folds, method="predict_proba")[:, 1] for m in models
    ]
    best = int(np.argmin([log_loss(passes, chances) for chances in held_out]))

    model = models[best].fit(features, passes)
    pairs = np.column_stack([vectorizer.idf_, model.coef_[0]]).round(6).tolist()
    weights = Weights(
        question=question,
        intercept=round(float(model.intercept_[0]), 6),
        terms=dict(zip(vectorizer.get_feature_names_out().tolist(), map(tuple, pairs), strict=True)),
        fitted_on=selection_of(gold, labels),
    )
    return Fit(weights, list(map(Judged, labels, map(verdict_at, held_out[best].tolist()))))


def _check_trainable(gold: GoldSet, question: str) -> None:
    gold.questions[question].need_yes_or_no("training")
    if gold.questions[question].level != "conversation":
        cause = f"a judge is trained on whole conversations, and the labels for '{question}' are on turns."
        raise InputError(cause, "Choose another --question.")
    if not has_transcripts(gold, question):
        cause = f"training needs transcripts, and the gold set '{gold.name}' lacks them."
        raise InputError(cause, "Import the labels with --logs.")
    labels = gold.labels(question, "dev")
    for answer in ("pass", "fail"):
        if (groups := len({label.item.group for label in labels if label.answer == answer})) < _FOLDS:
            raise InputError(
                f"the dev split of '{gold.name}' has '{answer}' labels in {groups} independent "
                f"conversations or groups, and training needs {_FOLDS}.",
                "Label more. A useful judge takes about a hundred of each class.",
            )
