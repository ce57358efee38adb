"""Identifiers that the back end's templates use themselves."""

import keyword


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# With the SQLite keywords that SQLAlchemy does not quote.
_KEYWORDS = _words("nothing returning").union(keyword.kwlist)

CLASSES = _words(
    "None True False Base Record MembersRecord PrivateRecord User AuthToken Mapped Decimal List"
)
CLASS_SUFFIXES = ("Create", "Update", "Read", "Query")
"""For an entity `Job`, the templates also declare `JobCreate` and so on."""
VARIABLES = _words("user users auth auth_tokens alembic_version health") | _KEYWORDS
"""Neither an entity's snake-case name nor its plural may be one of these."""
SINGULARS = _words(
    "base body column_types common context models queries records router schemas valid"
)
"""An entity's snake-case name is also a module and a local variable, so it cannot be these."""
ATTRIBUTES = _KEYWORDS.union(
    # What every row and every list has.
    _words("id label created_at updated_at created_by created_by_id can_edit"),
    _words("q sort page page_size"),
    _words("verbose_name verbose_name_plural visible_to is_visible_to is_editable_by from_row"),
    # What a class body calls on, and a field would hide.
    _words("bool float int str dt sa orm mapped_column column_types valid"),
    # SQLAlchemy's and pydantic's own.
    _words("metadata registry type_annotation_map self mro register"),
    _words("construct copy dict from_orm json schema schema_json update_forward_refs validate"),
    _words("parse_file parse_obj parse_raw model_computed_fields model_config model_construct"),
    _words("model_copy model_dump model_dump_json model_extra model_fields model_fields_set"),
    _words("model_json_schema model_parametrized_name model_post_init model_rebuild"),
    _words("model_validate model_validate_json model_validate_strings"),
)
