"""HMAX in three published versions, and the stages that they share."""
