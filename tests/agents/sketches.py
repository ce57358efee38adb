"""Model-written replies of the product and design roles, for a climbing gym."""

BRIEF = (
    "Please implement a website for a climbing gym. Members should be able to book classes, "
    "rate routes, and see a leaderboard. Use linen for the background and dark red for buttons."
)
PRODUCT = {
    "requirements": [
        {"text": "Booking a class takes a place.", "quote": "book classes", "also": "climbing gym"},
        {"text": "A route shows its mean rating.", "quote": "rate routes"},
        {"text": "Climbers are ranked by points.", "quote": "see a leaderboard"},
        {
            "text": "The pages are linen and dark red.",
            "quote": "Use linen for the background and dark red for buttons",
        },
    ],
    "journey": "A member books a class, rates a route and is on the leaderboard.",
}
DESIGN = {
    "title": "Crux",
    "summary": "Climb with us.",
    "theme": {"primary": "dark red", "background": "linen", "layout": "topbar", "tone": "bold"},
    "roles": {"open": ["Climber"], "appointed": ["Route setter"]},
    "services": ["email"],
    "entities": [
        {
            "name": "Route",
            "icon": "Mountain",
            "fields": [
                "Name: text, required, unique",
                "Photo: image",
                "Setters: refs User",
                "State: Planned|Open|Taken down, set_by Route setter",
                "Mean rating: number = avg(Route ratings.Stars)",
                "Fans: integer = count(Route rating, Would repeat=true) + count(Setters)",
            ],
            "moves": ["Planned > Open: Open it", "Planned|Open > Taken down, by via Setters"],
            "views": ["cards: Mean rating", "board State"],
            "access": {"read": "anyone", "write": "Route setter"},
        },
        {
            "name": "Route rating",
            "nav": False,
            "fields": [
                "Route: parent Route",
                "Stars: integer, required, min 1, max 5",
                "Would repeat: boolean, default true",
                "Remark: long_text",
            ],
            "unique": [["Route", "creator"]],
            "views": ["comments"],
            "access": {"read": "anyone", "delete": "creator, via Route.Setters"},
        },
        {
            "name": "Class",
            "fields": [
                "Title: text, required",
                "Starts: datetime, required",
                "Check-out: datetime",
                "Places: integer, min 0, default 8",
                "Free: integer = Places - count(Booking)",
                "Length: number = days(Starts, Check-out)",
                "Door code: text, secret",
            ],
            "views": ["calendar Starts > Check-out"],
            "access": {"read": "anyone", "write": "Route setter"},
        },
        {
            "name": "Booking",
            "fields": ["Class: parent Class", "Share: number = 1 / Class.Places"],
            "access": {"read": "creator, Route setter", "write": "admin"},
        },
    ],
    "actions": [
        {
            "id": "book",
            "name": "Book",
            "on": "Class",
            "button": True,
            "in": "shoes?: none|small|large",
            "out": "booking: Booking",
            "does": "Adds a booking. 409 if the class is full.",
        }
    ],
    "reports": [
        {
            "id": "ranking",
            "who": "anyone",
            "out": "rows: {climber: User, points: integer}[]",
            "does": "One point for each rating, the highest first.",
        }
    ],
    "rules": [{"id": "open_only", "on": "Route rating", "does": "409 unless the route is Open."}],
    "pages": [
        {
            "id": "home",
            "title": "Home",
            "path": "/",
            "blocks": [
                {"type": "hero", "title": "Hi", "items": [{"title": "Top", "link": "page:top"}]},
                {"type": "rows", "entity": "Routes", "sort": "-Mean rating", "limit": 3},
                {
                    "type": "chart",
                    "entity": "Route",
                    "by": "created_at",
                    "where": {"State": "open"},
                },
            ],
        },
        {"id": "top", "title": "Leaderboard", "custom": "A podium.", "interface": 'list "Ranks"'},
    ],
    "met_by": {
        "R1": ["action:book"],
        "R2": ["field:Route.Mean rating"],
        "R3": ["report:ranking", "page:top"],
        "R4": "fixed",
    },
}
