"""Who is looking at the dashboard. No page gets at the engine but through here."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from engine.core.errors import InputError, RepowrightError
from engine.core.people import Person, discreetly
from engine.runs import Runs, open_runs
from pages.parts.text import plain
from pages.serving.cookies import browser_cookie
from pages.serving.returning import TROUBLE

_PERSON = "person"
_TROUBLES = {
    "unreachable": "The sign-in provider did not answer. Try again in a minute. If it goes on, "
    "this server's operator must check REPOWRIGHT_OIDC_ISSUER.",
    "failed": "Signing in was cancelled or refused. Try again. If it goes on, this server's log "
    "tells its operator why.",
}


def admit() -> bool:
    """Comes first in every run. For someone who may not come in, it draws the reason."""
    with open_runs() as runs:
        if runs.settings.hosted is None:
            return True
        st.session_state.pop(_PERSON, None)
        try:
            person = _identify(runs)
        except InputError as error:
            _show_refusal(runs, str(error))
            return False
    if person is None:
        _show_sign_in()
        return False
    st.session_state[_PERSON] = person
    return True


def visitor() -> Person | None:
    """None in local mode."""
    person: Person | None = st.session_state.get(_PERSON)
    return person


@contextmanager
def visitor_runs() -> Iterator[Runs]:
    with open_runs() as runs:
        if runs.settings.hosted is None:
            yield runs
        elif person := visitor():
            yield runs.acting_for(person.id, person.created_at)
        else:
            raise InputError("You are not signed in. Reload the page.")


def worded(error: RepowrightError) -> str:
    with open_runs() as runs:
        return discreetly(error) if runs.settings.hosted else str(error)


def _identify(runs: Runs) -> Person | None:
    if runs.settings.hosted == "anonymous":
        secret = st.context.cookies.get(browser_cookie(runs.settings), "")
        return runs.reception.anonymous(secret, st.context.ip_address or "")
    return runs.reception.signed_in(st.user.to_dict()) if st.user.get("is_logged_in") else None


@contextmanager
def _card(title: str) -> Iterator[None]:
    with st.container(horizontal_alignment="center"):
        st.space("large")
        with st.container(border=True, width=460, key="entrance"):
            st.title(title, anchor=False)
            yield


def _show_sign_in() -> None:
    with _card("Repowright"):
        st.markdown(
            "Describe software, and get a repository that runs, with evidence of what works. "
            "Sign in to keep your projects, which are private until you share them."
        )
        if trouble := _TROUBLES.get(st.query_params.get(TROUBLE, "")):
            st.error(trouble)
        if st.button("Sign in", type="primary", icon=":material/login:", width="stretch"):
            st.login()


def _show_refusal(runs: Runs, reason: str) -> None:
    with _card("You cannot come in yet"):
        st.markdown(plain(reason))
        if runs.settings.hosted == "oidc" and st.button("Sign out", icon=":material/logout:"):
            st.logout()
