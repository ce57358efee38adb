"""The editor. What is typed goes to the store as a draft, and Save makes a revision of them."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from engine.core.errors import InputError
from engine.core.report import Finding
from engine.runs import ProjectView, Runs
from engine.runs.editor import Files, OpenFile, Overlap, OverlapError, Side, findings_of
from pages.parts.code_box import show_code
from pages.parts.desk import Desk, Dialog, choose, desk_for, forget, hear
from pages.parts.file_dialogs import show_dialog
from pages.parts.file_preview import has_preview, is_image, preview
from pages.parts.findings import Scene, show_fix
from pages.parts.rechecking import show_outcome
from pages.parts.text import plain, shortened
from pages.parts.tree import show_tree

_MAX_FINDINGS = 5
_MAX_DIFFERENCES = 5


def keep_typing(runs: Runs) -> None:
    """Store what the editor last sent, even if this rerun has moved on to another tab."""
    for desk in list(st.session_state.get("desks", {}).values()):
        hear(runs, desk)


def show(runs: Runs, revision_id: str) -> None:
    view = runs.editor.view(revision_id)
    quick, last = runs.editor.rechecked(view), runs.editor.last_checked(view)
    findings = findings_of(quick.executed if quick else last.report if last else None)
    _show(runs, view, findings, list(runs.drafts(revision_id)), st.session_state.get("tab"))


@st.fragment
def _show(
    runs: Runs, view: ProjectView, findings: list[Finding], drafts: list[str], tab: str | None
) -> None:
    """`view`, `drafts` and `tab` are what the page around it shows."""
    desk = desk_for(view.project.id)
    hear(runs, desk)
    # A press on a tab also sends what was typed, and Streamlit then reruns only this fragment.
    if st.session_state.get("tab") != tab:
        st.rerun()
    _obey(runs, desk)
    files = runs.editor.files(desk.project_id)
    if not files.paths:
        st.markdown("The project has no files.")
        return
    path, line = _wanted(desk, files)
    file = runs.editor.open(desk.project_id, path)
    own = [finding for finding in findings if finding.path == path]
    left, right = st.columns([3, 8])
    with left:
        show_tree(runs, desk, files, path, findings)
    with right:
        # Fixed slots, so that what comes and goes above the editor never makes it load again.
        bar, box, below = st.container(), st.container(), st.container()
        with bar:
            previewed = _show_bar(runs, desk, view, files, file, line)
            _show_notices(runs, desk, view, file)
        with box:
            read = partial(runs.read, files.revision.id)
            show_code(desk, file, line, own, preview(file, read) if previewed else None)
        with below:
            _show_findings(Scene(runs, view, ()), desk, path, own)
    if files.drafts != drafts or (view.revision and view.revision.id != files.revision.id):
        st.rerun()
    desk.notice = ""
    show_dialog(runs, desk, files)


def _obey(runs: Runs, desk: Desk) -> None:
    if desk.order("code"):
        _save(runs, desk)
    order = desk.order("tree")
    match order.get("action"):
        case "open":
            _open(desk, order["path"], order.get("line"))
        case "lock" | "unlock" as action:
            _lock(runs, desk, order["path"], action == "lock")
        case "new" | "upload" | "rename" | "delete" as action:
            desk.dialog = Dialog(action, order["path"])


def _wanted(desk: Desk, files: Files) -> tuple[str, int | None]:
    path, line = st.query_params.get("file", ""), st.query_params.get("line", "")
    if path in files.paths:
        return path, int(line) if re.fullmatch(r"[1-9][0-9]{0,8}", line) else None
    if path:
        desk.notice = f"The project has no file {shortened(path, 100)} now."
    on_top = min(files.paths, key=lambda one: (one != "README.md", "/" in one, one[0] == "."))
    _open(desk, on_top)
    return on_top, None


def _open(desk: Desk, path: str, line: int | None = None) -> None:
    if line:
        st.query_params.update(file=path, line=str(line))
        desk.jumps += 1
        desk.previewed[path] = False
    else:
        st.query_params.pop("line", None)
        st.query_params["file"] = path


def _try(runs: Runs, desk: Desk, action: Callable[[], object]) -> None:
    """For a callback, which runs before the script has heard what was last typed."""
    hear(runs, desk)
    try:
        action()
    except InputError as error:
        desk.notice = str(error)


def _lock(runs: Runs, desk: Desk, path: str, locked: bool) -> None:
    _try(runs, desk, partial(runs.editor.set_locked, desk.project_id, path, locked))


def _save(runs: Runs, desk: Desk) -> None:
    def save() -> None:
        files = runs.editor.files(desk.project_id)
        if stuck := [path for path in desk.unstored if path in files.paths]:
            raise InputError(f"Nothing was saved, because {stuck[0]} needs your decision first.")
        if files.drafts:
            runs.save_drafts(files.revision.id)

    _try(runs, desk, save)


def _show_bar(
    runs: Runs, desk: Desk, view: ProjectView, files: Files, file: OpenFile, line: int | None
) -> bool:
    """Returns whether the file is to be previewed."""
    path, locked = file.path, file.path in files.locked
    previewed = file.text is None
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        folder, slash, name = path.rpartition("/")
        above = f":gray[{plain(folder + slash)}]" if folder else ""
        st.markdown(f"{above}\u200b**\u200b{plain(name)}\u200b**", width="stretch")
        if file.text is not None and has_preview(path):
            previewed = desk.previewed.get(path, is_image(path) and not line)
            st.button(
                "Edit" if previewed else "Preview",
                key="file-preview",
                icon=":material/edit:" if previewed else ":material/visibility:",
                on_click=partial(desk.previewed.update, {path: not previewed}),
            )
        st.button(
            "Locked" if locked else "Lock",
            key="file-lock",
            icon=":material/lock:" if locked else ":material/lock_open:",
            help="Changes that you ask for leave a locked file as it is. You can still edit it.",
            on_click=_lock,
            args=(runs, desk, path, not locked),
        )
        _show_more(runs, desk, files, file)
        check = st.button(
            "Check again",
            key="file-check",
            disabled=view.run.active,
            help="Saves, and runs only the checks that your edits can affect.",
        )
        # Never disabled: the first keys pressed may not have reached the server yet.
        st.button(
            f"Save {len(files.drafts)} files" if len(files.drafts) > 1 else "Save",
            key="file-save",
            type="primary" if files.drafts else "secondary",
            on_click=_save,
            args=(runs, desk),
        )
    if check:
        _save(runs, desk)
        if not desk.notice:
            _try(runs, desk, partial(runs.check_again, view.run.id, quick=True))
        st.rerun()
    return previewed


def _show_more(runs: Runs, desk: Desk, files: Files, file: OpenFile) -> None:
    path = file.path

    def discard() -> None:
        runs.discard_draft(files.revision.id, path)
        forget(desk, path)

    def chosen() -> None:
        match st.session_state["file-more"]:
            case "Rename":
                desk.dialog = Dialog("rename", path)
            case "Delete":
                desk.dialog = Dialog("delete", path)
            case "Discard my edits":
                _try(runs, desk, discard)

    if file.text is None:
        st.download_button(
            "Download",
            partial(runs.read, files.revision.id, path),
            file_name=path.rpartition("/")[2],
            icon=":material/download:",
            on_click="ignore",
        )
    edited = path in files.drafts or path in desk.unstored
    options = ["Rename", "Delete", *(["Discard my edits"] if edited else [])]
    st.menu_button("File", options, key="file-more", on_click=chosen)


def _show_notices(runs: Runs, desk: Desk, view: ProjectView, file: OpenFile) -> None:
    if desk.notice:
        st.error(plain(desk.notice))
    elif view.run.active:
        st.caption("Repowright is at work. You can type, and save when it has finished.")
    elif quick := runs.editor.rechecked(view):
        with st.container(horizontal=True, vertical_alignment="center"):
            show_outcome(runs, view, quick, "file-check-in-full")
    path = file.path
    problem = desk.typed[path].problem if path in desk.typed else None
    if isinstance(problem, OverlapError):
        st.warning(f"{plain(str(problem))} Choose which to keep. All other edits are kept.")
        _show_overlap(problem.overlap, "the other tab's", partial(choose, runs, desk, path))
    elif problem:
        st.error(f"What you typed is not stored. {plain(str(problem))}")
    elif file.overlap:

        def settle(side: Side) -> None:
            _try(runs, desk, partial(runs.editor.settle, desk.project_id, path, side))

        if file.overlap.theirs is None:
            st.warning("This file was removed, renamed or replaced while you were editing it.")
        else:
            st.warning(
                "The lines that you edited have been changed meanwhile. Choose which to keep. "
                "All other edits are kept."
            )
        _show_overlap(file.overlap, "the project's", settle)


def _show_overlap(overlap: Overlap, whose: str, settle: Callable[[Side], None]) -> None:
    differences = overlap.differences if overlap.theirs is not None else []
    if overlap.only_order:
        st.caption("Both added lines at the same place. All stay: your choice comes first.")
    mine, theirs = st.columns(2)
    mine.button("Keep mine", on_click=settle, args=("mine",))
    theirs.button(f"Keep {whose}", on_click=settle, args=("theirs",))
    height = 320 if len(differences) > 2 else None
    with st.container(height=height or "content", border=False, gap="xxsmall"):
        for difference in differences[:_MAX_DIFFERENCES]:
            st.caption(f"Line {difference.line}")
            for column, text in zip(st.columns(2), difference[1:], strict=True):
                column.code(text or "(nothing)", None, wrap_lines=True)
        if rest := differences[_MAX_DIFFERENCES:]:
            st.caption("Also at lines " + ", ".join(str(one.line) for one in rest))
            for column, side in zip(st.columns(2), (1, 2), strict=True):
                column.code("\n…\n".join(str(one[side]) for one in rest), None, wrap_lines=True)


def _show_findings(scene: Scene, desk: Desk, path: str, findings: Sequence[Finding]) -> None:
    if not findings:
        return
    stale = scene.view.checked_by is None and not scene.runs.editor.rechecked(scene.view)
    st.markdown("**Problems in this file**" + " :orange-badge[From before your edits]" * stale)
    for number, finding in enumerate(findings[:_MAX_FINDINGS]):
        with st.container(horizontal=True, vertical_alignment="center"):
            if finding.line:
                st.button(
                    f"Line {finding.line}",
                    key=f"line-{number}",
                    on_click=_open,
                    args=(desk, path, finding.line),
                )
            st.markdown(plain(shortened(finding.message, 240)), width="stretch")
            show_fix(scene, f"a problem in {path}", [finding], f"file-{number}")
    if len(findings) > _MAX_FINDINGS:
        st.caption(f"The Checks tab has {len(findings) - _MAX_FINDINGS} more.")
