// One person's answers on the conversation that is open. Every change is kept as a draft.
import { draftOf, keepDraft } from "./drafts.js";

export const sameTarget = (one, other) => one.question === other.question && one.turn === other.turn;

export function sameForm(one, other) {
  const said = (form) => [form.answers.filter((it) => it.choice), form.note.trim(), form.at_turn, form.at_step];
  return JSON.stringify(said(one)) === JSON.stringify(said(other));
}

export class Answers {
  constructor(name, reading) {
    Object.assign(this, { name, reading, saved: reading.saved, known: [reading.saved] });
    this.form = structuredClone(reading.saved);
    const draft = draftOf(name, reading.item);
    if (draft) {
      const drafted = (given) => draft.form.answers.find((it) => it.choice && sameTarget(it, given)) ?? given;
      this.form = { ...draft.form, answers: this.form.answers.map(drafted) };
      if (this.isEdited) this.known = draft.known;
    }
    this.active = Math.max(0, this.firstUnanswered);
    this.keep();
  }

  get current() {
    return this.form.answers[this.active];
  }

  get firstUnanswered() {
    return this.form.answers.findIndex((given) => !given.choice);
  }

  get isEdited() {
    return !sameForm(this.form, this.saved);
  }

  get wasSaved() {
    return this.saved.answers.every((given) => given.choice);
  }

  /** The answer that goes with the mark on a failing turn. */
  get marking() {
    return this.form.answers.find((given) => given.question === this.reading.marking);
  }

  control(given) {
    return this.reading.controls.find((control) => control.question === given.question);
  }

  chosen(given) {
    return this.control(given).choices.find((choice) => choice.id === given.choice);
  }

  /** Moves on to the next question, skipping those that have an answer. */
  choose(choice) {
    this.current.choice = choice;
    const later = this.form.answers.findIndex((given, index) => index > this.active && !given.choice);
    this.active = [later, this.firstUnanswered, this.active].find((index) => index >= 0);
    this.keep();
  }

  change(fields) {
    Object.assign(this.form, fields);
    this.keep();
  }

  /** A copy to send. The server may store it and die before it says so, which makes it one to know of. */
  forSending() {
    const form = structuredClone(this.form);
    if (!this.known.some((other) => sameForm(other, form))) this.known.push(form);
    this.isUnconfirmed = true;
    this.keep();
    return form;
  }

  confirm(saved) {
    Object.assign(this, { saved, known: [saved], isUnconfirmed: false });
    this.keep();
  }

  keep() {
    const worthKeeping = this.isEdited || this.isUnconfirmed;
    keepDraft(this.name, this.reading.item, worthKeeping && { form: this.form, known: this.known });
  }
}
