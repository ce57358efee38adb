"""The scenes that an app can draw behind the emoji of a cover."""

# Each backdrop, with the emoji that suggest it.
BACKDROPS = {
    "mountains": "🏔⛰🥾🧳",
    "forest": "🌳🌲🏕",
    "hills": "🏡🏠🚲🐶🐰🌻🏃",
    "coast": "🏖🏝✈",
    "lake": "🏞🎣🐟🗺",
    "city": "🏢🏨🏘🚗🚙💼",
    "night": "🎪",
    "studio": "",
    "burst": "🎉🎟🏆🏅🎁🎮🎲",
    "room": "🛋🪑🛏🪴📚📖☕💻🐱",
    "pattern": "🎵🎨🎬🎓",
}
