"""Members see each other's names only where they have to choose somebody."""

import pytest

from engine.stacks.webapp.backend.uses import uses
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.names import name_app


@pytest.mark.parametrize(
    ("create", "options", "listed"),
    [
        (["signed_in"], {}, True),
        (["signed_in"], {"set_by": []}, False),
        ([], {}, False),
    ],
)
def test_an_account_that_only_the_admin_chooses_opens_no_list(create, options, listed):
    recipient = {"id": "to", "name": "To", "type": "reference", "target": "user", **options}
    notice = {
        "id": "notice",
        "name": "Notice",
        "plural": "Notices",
        "fields": [{"id": "text", "name": "Text", "type": "text"}, recipient],
        "permissions": {"read": ["via:to"], "create": create, "update": [], "delete": []},
    }
    blueprint = Blueprint.model_validate({"title": "Quad", "sign_in": True, "entities": [notice]})
    assert uses(name_app(blueprint)).people is listed
