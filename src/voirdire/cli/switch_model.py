from typing import Annotated

from typer import Argument, Exit

from voirdire.cli import options
from voirdire.cli.output import heading, print_json, say, suggest_next
from voirdire.concurrency import DEFAULT_CONCURRENCY


def command(
    old: Annotated[str, Argument(metavar="OLD", help="The model that judges ask now.")],
    new: Annotated[str, Argument(metavar="NEW", help="The model to ask instead, on the same server.")],
    concurrency: options.Concurrency = DEFAULT_CONCURRENCY,
    budget: options.Budget = None,
    dry_run: options.DryRun = False,
    json: options.Json = False,
) -> None:
    """Move judges to another model, and certify them again on the same labels. Exits 1 if one fails."""
    from shlex import join

    from voirdire.calibrate.switching import switch_model
    from voirdire.cli.usage import print_estimate, print_usage

    switch = switch_model(old, new, concurrency=concurrency, budget=budget, dry_run=dry_run)
    failed = [each for each in switch.certificates if each.decision != "certified"]
    if json:
        certificates = switch.certificates.without_items()
        parts = {"files": switch.files, "usage": switch.usage, "warnings": switch.warnings}
        print_json({"dry_run": dry_run, **parts, "certificates": certificates})
        raise Exit(1 if failed else 0)
    for path in switch.files:
        say(f"{path} {'would name' if dry_run else 'now names'} {new}.")
    for warning in switch.warnings:
        say(warning)
    if dry_run:
        print_estimate(switch.usage, json=False, next_step=join(["voirdire", "switch-model", old, new]))
        return
    for certificate in switch.certificates:
        heading(f"{certificate.judge}: {certificate.decision}")
        for line in (f"For '{certificate.question}' on '{certificate.gold.name}'.", *certificate.reasons):
            say(line, indent=2)
    if not switch.certificates:
        say("No certificate needed renewing.")
    print_usage(switch.usage)
    if failed:
        say(f"\nTo go back, from the cache: {join(['voirdire', 'switch-model', new, old])}")
        suggest_next(join(["voirdire", "explain", failed[0].judge, "--gold", failed[0].gold.name]))
        raise Exit(1)
    suggest_next("voirdire run LOGS --suite NAME")
