"""What building a plan is likely to cost, and how long it will take."""

import math

import streamlit as st

from engine.core.records import Run
from engine.runs.reviews import Estimate
from pages.parts.text import plain


def show(run: Run, estimate: Estimate) -> None:
    cost, why = cost_words(run, estimate)
    with st.container(gap="xsmall"):
        st.metric("Likely cost", plain(cost))
        st.caption(plain(why))
    low, high = (math.ceil(seconds / 60) for seconds in estimate.seconds)
    st.metric("Likely time", f"{low} to {high} minutes" if low < high else "About a minute")
    if estimate.fit != "within":
        verb = "will probably" if estimate.fit == "over" else "may"
        st.warning(
            plain(
                f"It {verb} reach your limit of {_limit(run, estimate)}. It then pauses, with "
                "nothing lost, until you raise the limit."
            )
        )


def cost_words(run: Run, estimate: Estimate) -> tuple[str, str]:
    """The figure, and what it rests on."""
    low, high = (f"{float(f'{tokens:.2g}'):,.0f}" for tokens in estimate.tokens)
    tokens = f"About {low} to {high} tokens, which are the pieces of text that a model counts."
    if run.choice.provider == "builtin":
        return "Free", "The built-in model runs on this computer."
    if not estimate.tokens[1]:
        return "Nothing more", "The rest is built with no model."
    within = f" That is within your limit of {_limit(run, estimate)}." * (estimate.fit == "within")
    if estimate.cost_usd is None:
        return (
            "Price unknown",
            f"Repowright does not know what this model charges. {tokens}{within}",
        )
    cheap, dear = (f"${max(cost, 0.01):.2f}" for cost in estimate.cost_usd)
    figure = f"{cheap} to {dear}" if cheap != dear else f"Up to {dear}"
    return figure, f"{tokens}{within} A model that thinks at length costs more."


def _limit(run: Run, estimate: Estimate) -> str:
    money = f"${run.caps.cost_usd:g} or " if estimate.cost_usd and estimate.cost_usd[1] else ""
    return f"{money}{run.caps.tokens:,} tokens"
