"""Commands about TrustRuns."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from calibrant.errors import InputError
from calibrant.interfaces.cli.invocation import Common, ExitCode, JsonOption, add_commands, new_app
from calibrant.interfaces.cli.options import StoredRunArgument

if TYPE_CHECKING:
    from calibrant.domain.trust import Attestation, TrustRun
    from calibrant.features.workspaces.caller import Caller

TrustRunArgument = Annotated[str, Argument(metavar="TRUST_RUN", help="Its id, or `last`.")]
_FOLDER_HELP = "A new or empty folder for the bundle."


def publish(
    *,
    run: StoredRunArgument,
    out: Annotated[Path | None, Option(metavar="FOLDER", help=_FOLDER_HELP)] = None,
    acknowledge_third_party: Annotated[
        bool,
        Option("--acknowledge-third-party", help="You may publish this external system's score."),
    ] = False,
    common: Common,
) -> None:
    """Sign a completed run's evidence. It stays private until you share it."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.trust import publish_to_trust

    if out:
        _check_folder(out)
    with common.caller() as caller:
        trust_run = publish_to_trust(
            caller, run=run, acknowledge_third_party=acknowledge_third_party
        )
        if out:
            _save(caller, trust_run, out)
    if common.json:
        print_json(trust_run)
        return
    say(f"Signed {trust_run.id}: {_claim(trust_run.attestation)}")
    if out:
        say(f"Wrote {out}. To check it:")
        say(f"  calibrant trust key > key.pem\n  calibrant verify {out} --key key.pem")
    say(f"It is private. `calibrant trust share {trust_run.id}` puts it at {trust_run.url}")


def download(
    *,
    trust_run: TrustRunArgument,
    out: Annotated[Path, Option(metavar="FOLDER", help=_FOLDER_HELP)],
    common: Common,
) -> None:
    """Write a TrustRun's bundle to a folder."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.trust import get_trust_run

    _check_folder(out)
    with common.caller() as caller:
        _save(caller, get_trust_run(caller, trust_run=trust_run), out)
    print_json({"path": str(out)}) if common.json else say(f"Wrote {out}")


def share(
    *,
    trust_run: TrustRunArgument,
    yes: Annotated[bool, Option("--yes", help="Go ahead without asking.")] = False,
    common: Common,
) -> None:
    """Make a TrustRun public, after showing what that reveals."""
    from calibrant.interfaces.cli.output import print_json, say, tell
    from calibrant.operations import trust

    with common.caller() as caller:
        found = trust.get_trust_run(caller, trust_run=trust_run)
        exposure = trust.get_trust_run_exposure(caller, trust_run=found.id)
        tell(f"Anyone with the address of {found.id} will be able to read:")
        for line in [*(f"  - {each}" for each in exposure.reveals), *exposure.warnings]:
            tell(line)
        if not (yes or (sys.stdin.isatty() and typer.confirm("Make it public?", err=True))):
            raise InputError("It is still private. To make it public, add --yes.", field="yes")
        shared = trust.share_trust_run(
            caller, trust_run=found.id, confirmation=exposure.confirmation
        )
    print_json(shared) if common.json else say(f"It is public at {shared.url}")


def withdraw(trust_run: TrustRunArgument, common: Common) -> None:
    """Take a TrustRun's public page down."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.trust import withdraw_trust_run

    with common.caller() as caller:
        withdrawn = withdraw_trust_run(caller, trust_run=trust_run)
    print_json(withdrawn) if common.json else say(f"{withdrawn.id} is private.")


def delete(trust_run: TrustRunArgument, common: Common) -> None:
    """Withdraw a TrustRun, and delete its bundle from storage."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.trust import delete_trust_run

    with common.caller() as caller:
        deleted = delete_trust_run(caller, trust_run=trust_run)
    print_json(deleted) if common.json else say(f"Deleted {deleted.id}.")


def list_(common: Common) -> None:
    """List TrustRuns, newest first."""
    from calibrant.interfaces.cli.layout import TableRow, moment, show_list
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations.paging import all_pages
    from calibrant.operations.trust import list_trust_runs

    with common.caller() as caller:
        listed = all_pages(list_trust_runs, caller)
    rows: list[TableRow] = [
        [
            each.id,
            moment(each.attestation.published_at),
            _claim(each.attestation),
            each.url if each.public_since else "withdrawn" if each.withdrawn_at else "private",
        ]
        for each in listed.trust_runs
    ]
    print_json(listed) if common.json else show_list(
        [["TrustRun", "Signed", "Says", "Public at"], *rows], "trust publish RUN"
    )


def key(
    *,
    rotate: Annotated[
        bool, Option("--rotate", help="First make a new key, which signs from now on.")
    ] = False,
    with_retired: Annotated[
        bool, Option("--all", help="Retired keys too, to verify older TrustRuns.")
    ] = False,
    common: Common,
) -> None:
    """Print the workspace's public key, to give to those who verify."""
    from calibrant.interfaces.cli.output import print_document, print_json
    from calibrant.operations import trust
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        if rotate:
            trust.rotate_signing_key(caller)
        keys = all_pages(trust.list_signing_keys, caller).keys or [trust.ensure_signing_key(caller)]
    [current] = (each for each in keys if each.retired_at is None)
    pem = "".join(each.public_key for each in keys) if with_retired else current.public_key
    if common.json:
        print_json(current.model_copy(update={"public_key": pem}))
    else:
        print_document([pem])


def verify(
    *,
    bundle: Annotated[str, Argument(metavar="BUNDLE", help="A folder, a zip file or a URL.")],
    key: Annotated[
        list[Path] | None,
        Option(metavar="PEM_FILE", help="The publisher's public key. Repeatable."),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Check a TrustRun's signature and files, and work out its score again."""
    from calibrant.features.trust.verifying import verify_at
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.interfaces.cli.progress import TerminalListener

    checked = verify_at(bundle, key or [], TerminalListener())
    if json:
        print_json(checked)
    elif attestation := checked.attestation:
        say(f"Valid: {_claim(attestation)}")
        say(f"Signed by the key {checked.key_id}.")
        say("Every file is as signed, and the samples give that score.")
        say("\nWhat this does not prove:")
    else:
        say("Not valid:")
    if not json:
        for line in checked.problems + checked.caveats:
            say(f"  - {line}")
    if not checked.valid:
        raise typer.Exit(ExitCode.GATE_FAILED)


def _claim(attestation: "Attestation") -> str:
    from calibrant.features.reports.formats import wording

    score = wording.estimate(attestation.headline.score, attestation.headline.interval)
    version = f" v{attestation.suite_version}" if attestation.suite_version else ""
    subject = attestation.release or attestation.system
    return f"{subject} scored {score} on {attestation.suite}{version}."


def _check_folder(out: Path) -> None:
    from calibrant.features.trust.manifest import MANIFEST_FILE
    from calibrant.files.writing import is_draft
    from calibrant.interfaces.cli.output import check_writable

    is_in_use = any(path.is_file() and not is_draft(path) for path in out.rglob("*"))
    if is_in_use or (out.exists() and not out.is_dir()):
        raise InputError(
            f"{out} is already there, and a bundle with any other file in it does not verify. "
            "Name a new or empty folder.",
            field="out",
        )
    check_writable(out / MANIFEST_FILE)


def _save(caller: "Caller", trust_run: "TrustRun", out: Path) -> None:
    from calibrant.features.trust.manifest import stays_inside
    from calibrant.files.writing import is_draft, write_whole
    from calibrant.operations.trust import get_trust_run_file

    def chunks_of(name: str) -> Iterator[str]:
        yield from get_trust_run_file(caller, trust_run=trust_run.id, file=name).chunks

    for draft in filter(is_draft, out.rglob("*")):
        draft.unlink()
    write_whole({out / name: chunks_of(name) for name in filter(stays_inside, trust_run.files)})


app = new_app("Sign a run's evidence, and show it to outsiders.")
add_commands(app, list_, publish, key, download, share, withdraw, delete)
