"""The embedded preview. Streamlit's own frame cannot be scaled, and may navigate the dashboard."""

import streamlit as st

DEVICES = {"Laptop": (1280, 860), "Phone": (390, 780)}

_CSS = """
.room { position: relative; margin: 0 auto; overflow: hidden; background: #fff;
  border-radius: 0.6rem; outline: 1px solid rgb(128 128 150 / 35%); }
.room.phone { border-radius: 1.5rem; }
iframe { position: absolute; border: 0; transform-origin: 0 0; }
"""
# The frame is made once and only resized after that, so no rerun makes it load again.
_SCRIPT = """
export default function ({ data, parentElement }) {
  const room = parentElement.querySelector(".room");
  let frame = room.querySelector("iframe");
  if (frame?.dataset.url !== data.url) {
    frame = document.createElement("iframe");
    frame.title = "Preview";
    frame.sandbox =
      "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-downloads " +
      "allow-pointer-lock";
    frame.allow = "clipboard-write; fullscreen";
    frame.referrerPolicy = "no-referrer";
    frame.src = frame.dataset.url = data.url;
    room.replaceChildren(frame);
  }
  const column = room.parentElement;
  function fit() {
    const phone = data.width < data.height;
    const tallest = phone ? Math.max(innerHeight - 180, 520) : Infinity;
    const scale = Math.min(1, column.clientWidth / data.width, tallest / data.height);
    const width = phone ? data.width : Math.max(data.width, column.clientWidth);
    room.classList.toggle("phone", phone);
    room.style.cssText = `width: ${width * scale}px; height: ${data.height * scale}px`;
    frame.style.cssText = `width: ${width}px; height: ${data.height}px; transform: scale(${scale})`;
  }
  fit();
  room.watcher?.disconnect();
  room.watcher = new ResizeObserver(() => requestAnimationFrame(fit));
  room.watcher.observe(column);
  return () => room.watcher.disconnect();
}
"""
_frame = st.components.v2.component(
    "preview_frame", html='<div><div class="room"></div></div>', css=_CSS, js=_SCRIPT
)


def show_frame(url: str, device: str) -> None:
    width, height = DEVICES[device]
    _frame(key="preview-frame", data={"url": url, "width": width, "height": height})
