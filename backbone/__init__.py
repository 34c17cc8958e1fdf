"""An incremental SAT backbone. Private to the conacq distribution."""

from backbone.backbone import Backbone, minimal_core

__all__ = ["Backbone", "minimal_core"]
